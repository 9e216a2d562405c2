import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TeamSource } from '../../src/daemon/team-source.ts';
import { loadTeamInForce } from '../../src/team/in-force.ts';
import { projectOf } from '../support/project.ts';
import { repo } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';

const team = (attempts: number) => ({ '.claude-team.json': `{ "limits": { "attempts": ${attempts} } } // Mine\n` });

test('the last good team file applies while the file is broken, empty or gone', async () => {
  const scratch = repo(team(7));
  const warnings = [];
  const teams = await TeamSource.open(projectOf(scratch), null, (warning) => warnings.push(warning));
  const attemptsWith = async (text: string) => {
    scratch.write({ '.claude-team.json': text });
    return (await teams.refresh()).limits.attempts;
  };

  expect(await attemptsWith('{ "limits": ')).toBe(7);
  expect(await attemptsWith('')).toBe(7);
  rmSync(join(scratch.root, '.claude-team.json'));
  expect((await teams.refresh()).limits.attempts).toBe(7);
  expect(await attemptsWith('{ "limits": { "attempts": 2 } }')).toBe(2);
  expect(warnings).toEqual([expect.stringContaining('keeps the settings')]);
});

test("edits of the team file apply and are events, and git's moves of the checkout are neither", async () => {
  const user = repo();
  user.git('branch', 'without');
  user.commit(team(1));
  user.git('branch', 'older');
  user.commit(team(2));
  const after = async (act: (user: Scratch) => unknown) => {
    act(user);
    const loaded = await loadTeamInForce(projectOf(user), { isStart: true });
    await loaded.accept('main');
    return [loaded.team.limits.attempts, ...loaded.events.flatMap((event) => ('keys' in event ? event.keys : []))].join(
      ' ',
    );
  };
  const afterGit = (line: string) => after(() => user.git(...line.split(' ')));

  expect(await after(() => {})).toBe('2');
  for (const move of [
    'switch without',
    'switch older',
    'commit --amend -m Reworded',
    'switch -d main~',
    'switch main',
  ]) {
    expect(await afterGit(move), move).toBe('2');
  }
  expect(await after(() => user.write(team(4)))).toBe('4 limits.attempts');
  for (const move of ['stash', 'switch older', 'switch main', 'stash pop', 'stash', 'stash drop']) {
    expect(await afterGit(move), move).toBe('4');
  }
  expect(await after(() => user.write(team(5)))).toBe('5 limits.attempts');
  expect(await afterGit('restore .claude-team.json')).toBe('2 limits.attempts');
  expect(await after(() => [user.git('switch', '-c', 'topic'), user.commit(team(6))])).toBe('6 limits.attempts');
  expect(await afterGit('switch main')).toBe('2 limits.attempts');
});

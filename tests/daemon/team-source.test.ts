import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TeamSource } from '../../src/daemon/team-source.ts';
import { repo } from '../support/repo.ts';

test('the last good team file applies while the file is broken, empty or gone', () => {
  const scratch = repo({ '.claude-team.json': '{ "limits": { "attempts": 7 } }' });
  const warnings = [];
  const teams = new TeamSource(scratch.root, (warning) => warnings.push(warning));
  const attemptsWith = (text: string) => {
    scratch.write({ '.claude-team.json': text });
    return teams.current().limits.attempts;
  };

  expect(attemptsWith('{ "limits": ')).toBe(7);
  expect(attemptsWith('')).toBe(7);
  rmSync(join(scratch.root, '.claude-team.json'));
  expect(teams.current().limits.attempts).toBe(7);
  expect(attemptsWith('{ "limits": { "attempts": 2 } }')).toBe(2);
  expect(warnings).toEqual([expect.stringContaining('keeps the settings')]);
});

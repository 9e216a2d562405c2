import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProject } from '../../src/files/project.ts';
import { hasSandbox } from '../support/machine.ts';
import { outcomes, type Story, scenario } from '../support/scenario.ts';
import { CHECKOUT } from '../support/scratch.ts';

/** Puts a release's repository in place of the story's, as if it had been made there. Returns what the release printed. */
function unpack(story: Story, release: string) {
  rmSync(story.root, { recursive: true });
  const archive = join(CHECKOUT, `tests/fixtures/repository-${release}.tar.gz`);
  execFileSync('tar', ['-xzf', archive, '--no-same-owner', '-C', story.base]);
  const recorded = JSON.parse(readFileSync(join(story.base, 'recorded.json'), 'utf8'));
  const { key } = findProject(story.root);
  const state = join(story.home, '.local/state/ctxd', key);
  renameSync(join(state, '..', recorded.key), state);
  const filesWithPaths = [
    join(story.root, '.git/ctxd/daemon.json'),
    join(state, 'repository'),
    ...['work', 'check'].map((clone) => join(state, clone, '.git/objects/info/alternates')),
  ];
  for (const path of filesWithPaths)
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(recorded.base, story.base).replaceAll(recorded.key, key));
  return recorded;
}

test('a repository that c9e03ab left in the middle of an attempt shows the same facts, and its work goes on', async () => {
  const story = scenario();
  const { status, shown } = unpack(story, 'c9e03ab');
  const before = story.git('rev-parse', 'main');

  expect(await story.status()).toMatchObject(status);
  // The sentences that tell a history are no stored facts, so a release may reword them.
  const facts = shown.map((each) => ({ ...each, history: each.history.map(({ text, ...entry }) => entry) }));
  expect(await Promise.all(shown.map(({ id }) => story.show(id)))).toMatchObject(facts);

  if (!hasSandbox) await story.ok('trust', '--yes');
  story.release('unblocked');
  await story.ok('approve', 'waiting');
  await story.ok('retry', 'blocked');
  const suggested = await story.ok('approve', 'S01');
  await story.ok('edit', suggested, '--verify', `test -f ${suggested}.txt`);
  const { features } = await story.run();

  expect(Object.fromEntries(features.map((feature) => [feature.id, outcomes([feature])[0]]))).toEqual({
    landed: 'passing 1',
    planned: 'passing 1',
    blocked: 'passing 4',
    waiting: 'passing 2',
    killed: 'passing 1',
    // Only the hidden test can tell that the first attempt is wrong.
    hidden: 'passing 2',
    [suggested]: 'passing 1',
  });
  const landed = (path: string) => story.git('show', `main:${path}`);
  expect([landed('draft.txt'), landed('README.md')]).toEqual(['unsaved', 'A project.\nunsaved']);
  expect(landed('tries.txt').split('\n')).toHaveLength(4);
  expect(landed('tests/greeting.sh')).toBe('grep -qx hello greeting');
  expect(landed('tests/double.sh')).toContain('double.sh 4');
  expect(new Set(story.noted('seen'))).toEqual(new Set(['greeting.sh', 'planned.sh']));
  expect(story.git('merge-base', before, 'main')).toBe(before);
  expect(story.git('status', '--porcelain')).toBe('');
  story.git('fsck', '--no-dangling');
});

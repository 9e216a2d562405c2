import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { land, obstacleTo } from '../../src/git/landing.ts';
import { repo, repositoryOf } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';

const ODD_NAME = '"새" file\\.txt';

/** Makes a candidate that changes `changed`, deletes `deleted` and adds three files. */
function setUp() {
  const user = repo({ '.gitignore': '*.local\n', 'src/changed': 'old\n', deleted: 'old\n', mine: 'old\n' });
  const base = user.git('rev-parse', 'main');
  user.git('switch', '-q', '--detach');
  user.git('rm', '-q', 'deleted');
  user.write({ 'src/changed': 'new\n', 'new/file': 'new\n', 'conf.local': 'new\n', [ODD_NAME]: 'new\n' });
  user.git('add', '-f', '.');
  user.git('commit', '-qm', 'Candidate');
  const commit = user.git('rev-parse', 'HEAD');
  user.git('switch', '-q', 'main');
  const repository = repositoryOf(user);
  const landing = { branch: 'main', candidate: { base, commit, patch: '' }, pins: () => [] };
  return { user, commit, land: () => land(repository, landing), obstacle: () => obstacleTo(repository, landing) };
}

const stage = (user: Scratch, files: Record<string, string>) => {
  user.write(files);
  user.git('add', '--', ...Object.keys(files));
};

test.each<[string, (user: Scratch) => void, string]>([
  ['an edit', (user) => user.write({ 'src/changed': 'mine\n' }), 'your src/changed'],
  ['a staged edit', (user) => stage(user, { 'src/changed': 'mine\n' }), 'your src/changed'],
  ['a deletion', (user) => rmSync(join(user.root, 'src/changed')), 'your src/changed'],
  ['an edit to a file that goes', (user) => user.write({ deleted: 'mine\n' }), 'your deleted'],
  ['an untracked file', (user) => user.write({ [ODD_NAME]: 'mine\n' }), `your ${ODD_NAME}`],
  ['an ignored file', (user) => user.write({ 'conf.local': 'mine\n' }), 'your conf.local'],
  ['a file where a folder goes', (user) => user.write({ new: 'mine\n' }), 'your new'],
  ['a symlink where a folder goes', (user) => symlinkSync('src', join(user.root, 'new')), 'your new'],
  ['an ignored folder where a file goes', (user) => user.write({ 'conf.local/a': 'mine\n' }), 'your conf.local/a'],
  ['a rebase', (user) => user.git('-c', 'sequence.editor=echo break >', 'rebase', '-i', 'HEAD'), 'A rebase is in'],
])('%s holds the landing up and stays as it is', async (_what, act, named) => {
  const { user, land, obstacle } = setUp();
  act(user);
  const everything = () => [user.git('status', '--porcelain=2', '--ignored', '-b'), user.git('diff', 'HEAD')];
  const before = everything();

  expect(await land()).toMatchObject({ reason: 'landing', message: expect.stringContaining(named) });

  expect(await obstacle()).toContain(named);
  expect(everything()).toEqual(before);
});

test.each<[string, (user: Scratch) => void, string]>([
  ['an edit elsewhere', (user) => user.write({ mine: 'mine\n' }), ' M mine'],
  ['a staged edit elsewhere', (user) => stage(user, { mine: 'mine\n' }), 'M  mine'],
  ['files equal to the incoming ones', (user) => user.write({ 'src/changed': 'new\n', 'conf.local': 'new\n' }), ''],
  ['a sparse checkout', (user) => user.git('sparse-checkout', 'set', 'new'), ''],
  ['a branch that merges by squashing', (user) => user.git('config', 'branch.main.mergeOptions', '--squash'), ''],
  ['another branch being checked out', (user) => user.git('switch', '-qc', 'topic'), ''],
])('it lands beside %s, and only once', async (_what, act, status) => {
  const { user, commit, land } = setUp();
  act(user);

  expect([await land(), await land()]).toEqual(Array(2).fill({ type: 'landed', commit }));

  expect(user.git('rev-parse', 'main')).toBe(commit);
  expect(user.git('status', '--porcelain')).toBe(status);
});

test('a worktree that has the target checked out gets the files', async () => {
  const { user, commit, land } = setUp();
  user.git('switch', '-qc', 'topic');
  user.git('worktree', 'add', '-q', '../other', 'main');
  user.write({ '../other/src/changed': 'mine\n' });
  expect(await land()).toMatchObject({ message: expect.stringContaining(join(user.base, 'other')) });
  user.git('-C', '../other', 'restore', '.');

  expect(await land()).toEqual({ type: 'landed', commit });

  expect([user.read('src/changed'), user.read('../other/src/changed')]).toEqual(['old\n', 'new\n']);
  expect(user.git('-C', '../other', 'status', '--porcelain')).toBe('');
});

/** A hook or a filter that holds the user's git until the file `go` exists. */
const HOLD = '#!/bin/sh\ntouch .git/held; while [ -d .git ] && [ ! -e .git/go ]; do sleep 0.05; done; cat\n';

test.each([
  ['while it writes files', 'main', 'release', '.git/hold'],
  ['between its index and its HEAD', 'main', 'release', '.git/hooks/post-index-change'],
  ['to the target', 'release', 'main', '.git/hooks/post-index-change'],
])('a slow switch, held %s, ends with a clean checkout and only the target moved', async (_when, from, to, hold) => {
  const { user, commit, land, obstacle } = setUp();
  user.git('switch', '-qc', 'release');
  const release = user.commit({ mine: 'released\n' });
  user.git('switch', '-q', from);
  user.write({ '.git/hold': '#!/bin/sh\ncat\n', '.git/info/attributes': 'mine filter=hold\n', [hold]: HOLD });
  user.git('config', 'filter.hold.smudge', '.git/hold');
  const switching = spawn('git', ['switch', '-q', to], { cwd: user.root, env: user.env, stdio: 'ignore' });
  onTestFinished(() => void switching.kill());
  await expect.poll(() => user.has('.git/held')).toBe(true);

  const landed = land();
  expect(await obstacle()).toContain('`git switch` is running');
  expect(user.git('rev-parse', 'main')).not.toBe(commit);
  user.write({ '.git/go': '' });

  expect(await once(switching, 'exit')).toEqual([0, null]);
  expect(await landed).toEqual({ type: 'landed', commit });
  expect(user.git('rev-parse', 'main', 'release')).toBe(`${commit}\n${release}`);
  expect(user.git('status', '--porcelain', '-b')).toBe(`## ${to}`);
});

test('a stale lock is named, leaves the checkout untouched, and holds the landing up only while it is there', async () => {
  const { user, commit, land, obstacle } = setUp();
  user.write({ '.git/ORIG_HEAD.lock': '', '.git/refs/heads/main.lock': '' });
  const index = readFileSync(join(user.root, '.git/index'));

  expect(await land()).toMatchObject({ reason: 'landing', message: expect.stringContaining('heads/main.lock') });
  expect([readFileSync(join(user.root, '.git/index')), user.read('src/changed')]).toEqual([index, 'old\n']);
  for (const lock of ['refs/heads/main.lock', 'HEAD.lock', 'index.lock']) {
    user.write({ [`.git/${lock}`]: '' });
    expect(await obstacle()).toContain(lock);
    rmSync(join(user.root, '.git', lock));
  }

  expect(await obstacle()).toBeNull();
  expect(await land()).toEqual({ type: 'landed', commit });
});

test('a landing that is killed halfway through the files frees its locks and finishes', async () => {
  const { user, commit, land } = setUp();
  user.write({ '.git/info/attributes': 'new/file filter=die\n' });
  // The landing has a process group of its own, and the filter runs in it.
  user.git('config', 'filter.die.smudge', 'mkdir .git/died 2>/dev/null && kill -KILL 0; cat');

  expect(await land()).toEqual({ type: 'landed', commit });

  expect(user.has('.git/died')).toBe(true);
  expect(user.git('status', '--porcelain')).toBe('');
  user.git('commit', '-q', '--allow-empty', '-m', 'No lock is left');
});

test('a target that is renamed has landed only if it had moved by then', async () => {
  const { user, commit, land } = setUp();
  user.git('branch', '-m', 'trunk');
  expect(await land()).toMatchObject({ type: 'target_moved' });

  user.git('merge', '-q', '--ff-only', commit);
  expect(await land()).toEqual({ type: 'landed', commit });
});

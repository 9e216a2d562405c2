import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadTeamInForce } from '../../src/team/in-force.ts';
import { projectOf } from '../support/project.ts';
import { repo } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';

const FILE = '.claude-team.json';
const THEIRS = { notify: { command: 'theirs' } };
const MINE = { workspace: { sandbox: 'off' } };
const team = (...parts: object[]) => ({ [FILE]: JSON.stringify(Object.assign({}, ...parts), null, 2) });

/** Clones a repository whose one commit is an old one. */
function cloned(files: Record<string, string>, prepare = (_upstream: Scratch) => {}) {
  const upstream = repo({});
  upstream.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
  upstream.commit(files);
  prepare(upstream);
  delete upstream.env.GIT_COMMITTER_DATE;
  const user = repo({});
  rmSync(join(user.root, '.git'), { recursive: true });
  user.git('clone', '-q', upstream.root, '.');
  const untrusted = async () => (await loadTeamInForce(projectOf(user))).team.trust.untrusted;
  return { upstream, user, untrusted };
}

test("a user's own value asks nothing, typed, committed or squashed upstream, and vouches for no other", async () => {
  const { upstream, user, untrusted } = cloned(team(THEIRS, MINE), (first) => first.commit(team(THEIRS)));
  expect(await untrusted()).toEqual(['notify.command']);
  user.write(team(MINE, THEIRS));
  expect(await untrusted()).toEqual(['notify.command']);
  for (const move of ['add .', 'stash', 'stash apply']) user.git(...move.split(' '));
  expect(await untrusted()).toEqual(['notify.command']);
  user.commit(team(MINE, THEIRS));
  expect(await untrusted()).toEqual(['notify.command']);
  upstream.commit(team(MINE, THEIRS));
  upstream.commit(team(MINE, THEIRS, { context: { command: 'theirs' } }));
  user.git('fetch', '-q');
  user.git('reset', '-q', '--hard', 'origin/main');
  expect(await untrusted()).toEqual(['notify.command', 'context.command']);
});

test.each([
  ['restore --source origin/other .'],
  ['merge --squash origin/other'],
  ['merge --squash origin/other', 'commit -m Squashed'],
  ['merge --no-ff --no-edit origin/other', 'remote remove origin'],
  ['cherry-pick -x origin/other'],
  ['switch other', 'commit --amend -m Reworded'],
])("a value is not the user's after git %s %s", async (...moves) => {
  const { user, untrusted } = cloned(team(), (upstream) => {
    upstream.git('switch', '-qc', 'other');
    upstream.commit(team(THEIRS));
    upstream.git('switch', '-q', 'main');
  });
  for (const move of moves) user.git(...move.split(' '));
  expect(await untrusted()).toEqual(['notify.command']);
});

test('a link is followed, and mending a broken file does not make it yours', async () => {
  const linked = cloned({ 'config/team.json': team(THEIRS)[FILE] }, (upstream) => {
    symlinkSync('config/team.json', join(upstream.root, FILE));
    upstream.git('add', '.');
    upstream.git('commit', '-qm', 'Link');
  });
  expect(await linked.untrusted()).toEqual(['notify.command']);
  const broken = cloned({ [FILE]: team(THEIRS)[FILE].slice(0, -1) });
  broken.user.commit(team(THEIRS));
  expect(await broken.untrusted()).toEqual(['notify.command']);
});

test('what was in use before the upgrade asks nothing, and what was pulled since does', async () => {
  const { upstream, user, untrusted } = cloned(team(THEIRS));
  mkdirSync(join(user.root, '.git', 'ctxd'));
  const lastJob = { seq: 1, at: new Date().toISOString(), type: 'job_started' };
  writeFileSync(join(user.root, '.git', 'ctxd', 'journal.jsonl'), `${JSON.stringify(lastJob)}\n`);
  expect(await untrusted()).toEqual([]);
  upstream.commit(team(THEIRS, MINE));
  user.env.GIT_COMMITTER_DATE = new Date(Date.now() + 60_000).toISOString();
  user.git('pull', '-q');
  expect(await untrusted()).toEqual(['workspace.sandbox']);
});

test("with no remote everything is the user's, reflog or not, but for an agent's commit", async () => {
  const user = repo(team(THEIRS));
  user.commit(team(THEIRS, MINE), 'Tidy\n\nCtxd-Agent: worker');
  rmSync(join(user.root, '.git', 'logs'), { recursive: true });
  expect((await loadTeamInForce(projectOf(user))).team.trust.untrusted).toEqual(['workspace.sandbox']);
});

test('what another worktree fetched with no remote is not yours', async () => {
  const user = repo({ 'README.md': '' });
  user.git('clone', '-q', '.', '../theirs');
  user.write({ [`../theirs/${FILE}`]: JSON.stringify(THEIRS) });
  user.git('-C', '../theirs', 'add', FILE);
  user.git('-C', '../theirs', 'commit', '-qm', 'Notify');
  user.git('worktree', 'add', '-q', '../side');
  user.git('-C', '../side', 'fetch', '-q', '../theirs');
  user.git('merge', '-q', user.git('-C', '../side', 'rev-parse', 'FETCH_HEAD'));

  expect((await loadTeamInForce(projectOf(user))).team.trust.untrusted).toEqual(['notify.command']);
});

import { spawn } from 'node:child_process';
import { once as onceEmitted } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, happened, NO_FINDINGS, noted, outcomes, scenario, until } from '../support/scenario.ts';
import { USER_ZONE } from '../support/scratch.ts';
import { asUser, byFeature, once, scenarioWithUser } from '../support/with-user.ts';

const drafts = (...ids: string[]) => ids.map((id) => ({ id, verification: `test -f ${id}.txt` }));
const GC = 'git gc -q --prune=now';

test('a slow switch as a feature lands moves only the target', async () => {
  const story = scenarioWithUser({ files: { slow: 'Older\n' } });
  story.git('branch', 'release');
  story.commit({ slow: 'Newer\n' });
  const release = story.git('rev-parse', 'release');
  // The switch holds the index from the review until the landing has begun.
  const landing = `grep -q '"task":"land"' .git/ctxd/journal.jsonl`;
  const hold = `touch "$NOTES/held"; until ${landing}; do sleep 0.05; done; sleep 0.3; cat`;
  story.git('config', 'filter.hold.smudge', `if [ "$PWD" = '${story.root}' ]; then ${hold}; else cat; fi`);
  story.write({ '.git/info/attributes': 'slow filter=hold\n' });
  story.script('critic', `echo now >> "$NOTES/review"; ${until('held')}; ${NO_FINDINGS}`);
  await story.add('F01');

  const run = story.run();
  await noted(story, 'review');
  story.git('switch', '-q', 'release');

  expect(outcomes((await run).features)).toEqual(['passing 1']);
  expect(story.git('rev-parse', 'release')).toBe(release);
  expect(story.git('status', '--porcelain', '-b')).toBe('## release');
});

test('a switch or a stash keeps the gates, also for later commands, and an edit is an event without its value', async () => {
  const story = scenarioWithUser();
  story.git('branch', 'older');
  story.configure({ verify: { gates: { static: ['test ! -e bad'] } } });
  await queueDrafts(story, drafts('F01'));
  const breaksTheGate = `${BUILDS_IT}; touch bad`;
  story.script('worker', [`${breaksTheGate}; ${once('stash', asUser('git stash -q'))}`, 'rm bad']);
  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);

  story.git('stash', 'pop');
  story.git('commit', '-qam', 'Add a gate');
  story.git('switch', '-q', 'older');
  const added = await story.ctxd('add', 'More', '--id', 'F02', '--verify', 'test -f F02.txt');
  expect(added.stderr).toContain('ctxd keeps your settings');
  expect(outcomes((await story.run()).features)).toEqual(['passing 2', 'passing 2']);
  expect(story.entries('team_changed')).toEqual([]);

  story.git('switch', '-q', 'main');
  story.configure({ verify: {}, notify: { command: 'true hunter2' } });
  await story.add('F03', '--priority', '1');
  expect(outcomes((await story.run()).features)).toContain('passing 1');
  expect(await story.ok('events')).toContain('the team file changed: verify.gates, notify.command');
  expect(story.read('.git/ctxd/journal.jsonl')).not.toContain('hunter2');
});

test('git gc at every step loses no candidate and no pin, and clean frees what held them', async () => {
  const moves = asUser(`git commit -q --allow-empty -m Moved`);
  const story = scenarioWithUser({
    agents: {
      worker: `${BUILDS_IT}; ${asUser(GC)}; ${byFeature({ hidden: moves })}`,
      critic: `${asUser(GC)}; ${NO_FINDINGS}`,
    },
  });
  story.write({ 'tests/shown.sh': 'test -f shown.txt\n', 'tests/hidden.sh': 'test -f hidden.txt\n' });
  story.git('add', 'tests');
  await queueDrafts(story, [
    { id: 'shown', verification: 'sh tests/shown.sh' },
    { id: 'hidden', verification: 'sh tests/hidden.sh', hidden: ['tests/hidden.sh'] },
  ]);
  story.git('rm', '-qrf', 'tests');
  story.git(...GC.split(' ').slice(1));
  story.write({ 'hidden.txt': 'In the way\n' });

  expect((await story.run()).paused).toMatchObject({ reason: 'landing' });
  story.git(...GC.split(' ').slice(1));
  rmSync(join(story.root, 'hidden.txt'));
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);

  expect(story.entries('job_started').filter(({ task }) => task === 'verify')).toHaveLength(2);
  expect(story.read('tests/hidden.sh')).toBe('test -f hidden.txt\n');
  story.git('fsck', '--no-dangling');
  await story.ok('clean');
  expect(story.git('for-each-ref', 'refs/ctxd')).toBe('');
});

test.each([null, 'main'])('with targetBranch %s, a rename is followed and a deletion is a named stop', async (name) => {
  const renames = asUser('git branch -m main trunk && git branch -c trunk a-copy');
  const story = scenarioWithUser({
    team: { targetBranch: name },
    agents: { worker: `${BUILDS_IT}; ${once('mv', renames)}` },
  });
  await queueDrafts(story, drafts('F01'));
  expect((await story.run()).stdout).toContain('features now land on trunk');
  const tip = story.git('rev-parse', 'trunk');
  expect(story.entries('feature_passed')).toMatchObject([{ commit: tip }]);

  await queueDrafts(story, drafts('F02'));
  story.git('switch', '-qc', 'merged');
  story.git('branch', '-D', 'trunk');
  expect((await story.run()).paused.message).toMatch(/The target branch \w+ has been deleted.*`git branch /);
  expect(await story.ctxd('add', 'More')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has been deleted'),
  });
  expect(story.git('branch', '--format=%(refname:short)')).toBe('a-copy\nmerged');

  await story.ok('start', '-d');
  story.configure({ targetBranch: 'merged' });
  await happened(story, { type: 'feature_passed', featureId: 'F02' });
  expect(story.git('rev-parse', 'merged~')).toBe(tip);
});

test('a rename of the target that git gives up during a landing takes nothing back', async () => {
  const story = scenarioWithUser({ files: { '.gitattributes': 'F01.txt filter=hold\n' } });
  // The landing holds the branch's lock while it writes this file.
  const hold = `if [ "$PWD" = '${story.root}' ]; then echo held >> "$NOTES/held"; ${until('go')}; fi; cat`;
  story.git('config', 'filter.hold.smudge', hold);
  await story.add('F01');
  const run = story.run();
  await noted(story, 'held');

  const args = ['-c', 'core.filesRefLockTimeout=60000', 'branch', '-m', 'main', 'trunk'];
  const renaming = spawn('git', args, { cwd: story.root, env: { ...story.env, TZ: USER_ZONE.name }, stdio: 'ignore' });
  onTestFinished(() => void renaming.kill('SIGKILL'));
  await expect.poll(() => story.has('.git/logs/refs/.tmp-renamed-log')).toBe(true);
  renaming.kill('SIGSTOP');
  story.release('go');
  // With the index free, the landing's git has ended.
  await expect.poll(() => story.has('.git/index.lock')).toBe(false);
  const landed = story.git('rev-parse', 'main');
  // This gives a ctxd that does not wait for the rename the time to record the landing.
  await sleep(500);
  renaming.kill('SIGCONT');

  expect(await onceEmitted(renaming, 'exit')).toEqual([128, null]);
  expect(outcomes((await run).features)).toEqual(['passing 1']);
  expect(story.git('rev-parse', 'main')).toBe(landed);
  expect(story.git('status', '--porcelain', '-b')).toBe('## main');
});

test.each(['lives', 'is killed'])('a reset before the landing is recorded stands, if the daemon %s', async (fate) => {
  const story = scenario();
  const base = story.git('rev-parse', 'main');
  await story.add('F01');
  // The landing waits for this rename, and the rename for its lock.
  story.git('branch', 'other');
  story.write({ '.git/refs/heads/other.lock': '' });
  const args = ['-c', 'core.filesRefLockTimeout=60000', 'branch', '-m', 'other', 'renamed'];
  const renaming = spawn('git', args, { cwd: story.root, env: { ...story.env, TZ: USER_ZONE.name }, stdio: 'ignore' });
  onTestFinished(() => void renaming.kill('SIGKILL'));
  const run = story.spawn(['run']);
  await expect.poll(() => story.git('rev-parse', 'main') !== base && !story.has('.git/index.lock')).toBe(true);

  if (fate === 'is killed') run.child.kill('SIGKILL');
  story.git('reset', '-q', '--hard', base);
  rmSync(join(story.root, '.git/refs/heads/other.lock'));
  await run.exited;

  expect(outcomes((await story.run()).features)).toEqual(['regressed 1']);
  expect(story.git('rev-parse', 'main')).toBe(base);
});

test('a run whose worktree is removed goes on in the main checkout, and spends no attempt', async () => {
  const story = scenario({ agents: { worker: `${BUILDS_IT}; echo in >> "$NOTES/in"; ${until('go')}` } });
  await story.add('F01');
  story.git('worktree', 'add', '-q', '../side');
  const run = story.spawn(['run'], { cwd: join(story.base, 'side') });
  await noted(story, 'in');

  story.git('worktree', 'remove', '../side');
  story.release('go');

  expect(await run.exited).toMatchObject({ code: 0, stderr: expect.stringContaining(`goes on in ${story.root}`) });
  expect(outcomes((await story.status()).features)).toEqual(['passing 1']);
});

test('a daemon whose worktree is removed takes the next command, keeps its gates, and notifies once', async () => {
  const story = scenario({
    agents: { worker: [`${BUILDS_IT}; touch bad`, 'rm bad'] },
  });
  await story.add('F01');
  await story.ok('pause');
  const { root } = story;
  story.git('worktree', 'add', '-q', '../side');
  story.root = join(story.base, 'side');
  story.configure({
    verify: { gates: { static: ['test ! -e bad'] } },
    notify: { command: 'echo told >> "$NOTES/told"' },
  });
  story.git('commit', '-qam', 'Add a gate');
  await story.ok('start', '-d');
  story.root = root;
  const { pid } = (await story.status()).daemon;

  story.git('worktree', 'remove', '../side');
  await story.add('F02', '--after', 'F01');
  await story.ok('resume');

  await happened(story, { type: 'feature_passed', featureId: 'F02' });
  const { features, daemon } = await story.status();
  expect([outcomes(features), daemon.pid]).toEqual([['passing 2', 'passing 2'], pid]);
  await noted(story, 'told');
  await story.ok('stop');
  expect(story.noted('told')).toHaveLength(1);
});

test('a secret of a removed worktree still does not land', async () => {
  const secret = 'z1x2c3v4b5n6m7';
  const leak = `[ -e leak ] || cp .env leak; cat leak; echo in >> "$NOTES/in"; ${until('go')}`;
  const story = scenario({
    files: { '.gitignore': '.env\n' },
    team: { workspace: { copy: ['.env'] } },
    agents: { worker: [`${BUILDS_IT}; ${leak}`, `${BUILDS_IT}; rm -f leak`] },
  });
  await story.add('F01');
  story.git('worktree', 'add', '-q', '../side');
  story.write({ '.env': '', '../side/.env': `API_TOKEN=${secret}\n` });
  const run = story.spawn(['run'], { cwd: join(story.base, 'side') });
  await noted(story, 'in');

  story.git('worktree', 'remove', '../side');
  story.release('go');

  expect((await run.exited).stdout).not.toContain(secret);
  expect([outcomes((await story.status()).features), story.has('leak')]).toEqual([['passing 2'], false]);
});

test("somebody else's settings do not become trusted when their worktree is removed", async () => {
  const story = scenario();
  await story.add('F01');
  const { root } = story;
  story.git('clone', '-q', '.', '../theirs');
  story.root = join(story.base, 'theirs');
  story.configure({ notify: { command: 'echo ran >> "$NOTES/ran"' } });
  story.git('commit', '-qam', 'Notify');
  story.root = root;
  story.git('remote', 'add', 'origin', '../theirs');
  story.git('worktree', 'add', '-q', '--detach', '../side');
  story.git('-C', '../side', 'pull', '-q', '--refmap=', 'origin', 'main');
  await story.spawn(['start', '-d'], { cwd: join(story.base, 'side') }).exited;
  await happened(story, { type: 'paused', reason: 'untrusted' });

  story.git('worktree', 'remove', '../side');

  const stops = () => story.entries().filter(({ type }) => ['paused', 'job_started'].includes(type));
  await expect.poll(() => stops().length).toBeGreaterThan(1);
  expect([stops()[1].reason, story.noted('ran')]).toEqual(['untrusted', []]);
});

test("in another user's repository, git's own reason and remedy are shown", async () => {
  const story = scenario();

  const added = story.spawn(['add', 'More'], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' } });

  expect(await added.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('safe.directory') });
});

test.skipIf(process.getuid?.() === 0)('a git directory or a journal that is closed to the user is named', async () => {
  const story = scenario();
  const refusalWith = async (folder: string, mode: number, ...args: string[]) => {
    chmodSync(join(story.root, folder), mode);
    const { stderr } = await story.ctxd(...args);
    chmodSync(join(story.root, folder), 0o700);
    return stderr;
  };

  expect(await refusalWith('.git', 0o500, 'add', 'More')).toContain(`no permission to use ${story.root}/.git.`);
  await story.add('F01');
  expect(await refusalWith('.git/ctxd', 0, 'status')).toContain(`no permission to use ${story.root}/.git/ctxd.`);
});

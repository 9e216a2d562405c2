import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clean } from '../../../src/daemon/maintenance/disk/clean.ts';
import { listLogsBeyond } from '../../../src/daemon/maintenance/disk/leftover.ts';
import { Housekeeping } from '../../../src/daemon/maintenance/maintenance.ts';
import { claimSlot } from '../../../src/daemon/remote/slots.ts';
import { Repository } from '../../../src/git/repository.ts';
import { loadState } from '../../../src/journal/snapshot.ts';
import { projectOf } from '../../support/project.ts';
import { daemonAddress } from '../../support/promises.ts';
import { repo } from '../../support/repo.ts';
import { BUILDS_IT, noted, scenario, until } from '../../support/scenario.ts';

const DAY_MS = 86_400_000;
const refsOf = (story) =>
  story.git('for-each-ref', '--format=%(refname)', 'refs/ctxd', 'refs/heads/ctxd-*').split('\n');
const attempts = (...names) => names.map((name) => `refs/ctxd/attempts/${name}`);

test('clean frees what can be rebuilt, and drops unlanded work only when told to', async () => {
  const story = scenario({
    team: { limits: { attempts: 2 } },
    agents: { worker: 'echo $CTXD_ATTEMPT > "$CTXD_FEATURE_ID.txt"; echo Working' },
  });
  story.write({ 'tests/hidden.sh': 'grep -q 3 blocked.txt\n' });
  await story.add('landed');
  await story.add('blocked', '--verify', 'sh tests/hidden.sh', '--hidden', 'tests/hidden.sh');
  await story.run();
  const { stateDir, dataDir } = daemonAddress(story);
  // Without an instruction file, the drift check makes no clone.
  expect(existsSync(join(stateDir, 'drift'))).toBe(false);
  story.git('branch', 'ctxd-dispatch-E08', 'main');
  story.git('branch', 'ctxd-dispatch-E09', 'refs/ctxd/attempts/blocked/1');
  story.write({ '.git/ctxd/patches/F09.patch': 'A patch.\n' });
  const stateOf = (name, owner) => {
    const folder = join(dirname(stateDir), name);
    mkdirSync(folder);
    writeFileSync(join(folder, 'repository'), owner);
    return folder;
  };
  const [gone, alive, moved] = [
    stateOf('a', join(story.base, 'gone')),
    stateOf('b', story.root),
    stateOf('c', join(story.base, 'moved')),
  ];
  writeFileSync(join(moved, 'work.session.json'), '{}');
  const before = refsOf(story);

  const planned = await story.json('clean', '--dry-run');
  expect(refsOf(story)).toEqual(before);
  expect(planned.removed.filter(({ commit, name }) => !commit && !existsSync(name))).toEqual([]);
  expect(new Set(planned.removed.map(({ kind }) => kind))).toEqual(
    new Set(['clones', 'vault', 'logs', 'orphans', 'refs', 'branches']),
  );
  expect(await story.json('clean')).toEqual({ ...planned, dryRun: false });
  expect(refsOf(story)).toEqual([...attempts('blocked/1', 'blocked/2'), 'refs/heads/ctxd-dispatch-E09']);
  expect([join(stateDir, 'work'), gone, alive, moved].map(existsSync)).toEqual([false, false, true, true]);
  expect(await story.ok('logs', 'blocked')).toContain('Working');

  const keep = story.git('rev-parse', 'refs/ctxd/attempts/blocked/1');
  expect(await story.ok('clean', '--unlanded')).toContain(`refs/ctxd/attempts/blocked/1  ${keep}`);
  expect(refsOf(story)).toEqual(attempts('blocked/2'));
  expect([moved, alive].map(existsSync)).toEqual([false, true]);
  expect(readdirSync(join(dataDir, 'patches'))).toEqual([]);

  // The hidden pin is still in the vault, and the clones come back.
  await story.ok('retry', 'blocked');
  expect((await story.run()).code).toBe(0);
});

test('clean keeps the attempt that holds an edit which was left out and suggested', async () => {
  const story = scenario({ agents: { worker: `${BUILDS_IT}; echo Obey > CLAUDE.md` } });
  await story.add('F01');
  expect((await story.run()).suggestions).toHaveLength(1);

  await story.ok('clean');

  expect(story.git('show', 'refs/ctxd/attempts/F01/1:CLAUDE.md')).toBe('Obey');
});

test("clean leaves a running daemon's clones, and after a crash the work clone", async () => {
  const story = scenario({ agents: { worker: `${BUILDS_IT}; echo in >> "$NOTES/in"; ${until('go')}` } });
  await story.add('F01');
  const daemon = story.spawn(['start']);
  await noted(story, 'in');
  const work = join(daemonAddress(story).stateDir, 'work');

  expect(await story.ok('clean')).toContain('The daemon is running');
  expect(await story.ctxd('clean', '--unlanded')).toMatchObject({ code: 2 });
  daemon.child.kill('SIGKILL');
  await daemon.exited;
  expect((await story.json('clean')).kept).toContainEqual(expect.objectContaining({ name: work, worth: 'unlanded' }));

  story.script('worker', 'true');
  expect((await story.run()).code).toBe(0);
});

test('clean frees the clones of workers that have ended, and leaves those of one that runs', async () => {
  const scratch = repo();
  const project = projectOf(scratch);
  vi.stubEnv('XDG_STATE_HOME', join(scratch.base, 'others'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const [ended, running] = [claimSlot(project), claimSlot(project)];
  onTestFinished(running.lock.release);
  for (const slot of [ended, running]) mkdirSync(join(slot.project.stateDir, 'check'), { recursive: true });
  ended.lock.release();

  const { removed } = await clean(project, { dryRun: false, unlanded: false });

  expect(removed).toMatchObject([{ kind: 'clones', name: ended.project.stateDir }]);
  expect(readdirSync(project.stateDir)).toEqual(['worker2']);
});

test("housekeeping keeps a week's attempts, all unlanded ones and a month's logs", async () => {
  const story = scenario({ team: { limits: { attempts: 1 } } });
  await story.add('F01');
  await story.add('F02', '--verify', 'false');
  await story.add('F03');
  await story.run();
  // F03 still passes on record, but its commit is no longer on the target.
  story.git('reset', '-q', '--hard', 'main^');
  const project = daemonAddress(story);
  const repo = new Repository(project);
  onTestFinished(() => repo.close());
  const journal = await loadState(project);
  const logs = () => readdirSync(join(project.dataDir, 'logs'));
  const keepHouseAfter = async (days) => {
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + days * DAY_MS);
    await new Housekeeping({ repo, journal }).run().finally(() => now.mockRestore());
  };

  const [oldest] = logs().map((name) => join(project.dataDir, 'logs', name));
  utimesSync(oldest, new Date(Date.now() - DAY_MS), new Date(Date.now() - DAY_MS));
  const all = await listLogsBeyond(project, { writtenAfter: new Date(0), bytes: 0 });
  expect([all.length, all.at(-1)]).toEqual([logs().length, oldest]);

  await keepHouseAfter(6);
  expect(refsOf(story)).toEqual(expect.arrayContaining(attempts('F01/1', 'F02/1', 'F03/1')));
  await keepHouseAfter(8);
  expect(refsOf(story)).toEqual(attempts('F02/1', 'F03/1'));
  expect(logs()).toHaveLength(all.length);
  await keepHouseAfter(31);
  expect(logs()).toEqual([]);
});

import { cpSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildThroughCrashes, crashStory, runErrandsThroughCrashes, runToCrash } from '../support/crash-story.ts';
import { daemonAddress, leftovers } from '../support/promises.ts';
import { BUILDS_IT, noted, type Story, scenario, until } from '../support/scenario.ts';

const onLinux = test.skipIf(process.platform !== 'linux');
const KEPT_THEN_WAITS = `test -f kept || { touch kept; echo started >> "$NOTES/started"; ${until('never')}; }`;

async function killMidAttempt(story: Story) {
  const daemon = story.spawn(['start']);
  await noted(story, 'started');
  daemon.child.kill('SIGKILL');
  await daemon.exited;
}

onLinux('kill -9 at the instants that matter most, and at seeded others, loses and repeats nothing', async () => {
  const story = scenario(crashStory({ sandbox: 'off', targetBranch: 'main' }));
  const instants = [
    'implement F01/1: after ref update #1',
    'boot after implement: halfway through journal write of work_saved',
    'implement F01/2: at the first output of the spawn of an agent',
    'verify F01/2: after enqueue #1',
    'land F01/2: after spawn of the landing #',
  ];
  const crashes = { log: join(story.base, 'kills'), at: new RegExp(instants.join('|')), seed: '1', chance: 0.005 };
  const points = [];

  await buildThroughCrashes(story, { next: () => crashes, onKill: (point) => points.push(point) });

  for (const instant of instants) expect(points.join('\n')).toContain(instant);
  expect(points.length).toBeGreaterThan(instants.length);
});

onLinux('a dispatch that is killed just after it made its branch is not paid for again', async () => {
  const story = scenario(crashStory({ sandbox: 'off', targetBranch: 'main' }));
  const crashes = { log: join(story.base, 'kills'), at: /^dispatch.*before journal write of errand_queued/ };
  const points = [];

  await runErrandsThroughCrashes(story, { next: () => crashes, onKill: (point) => points.push(point) });

  expect(points).toHaveLength(1);
  expect(story.calls('dispatch')).toHaveLength(1);
});

onLinux('the embedded queue recovers from a kill just after an enqueue', async () => {
  const story = scenario();
  story.env.CTXD_QUEUE = 'embedded';
  await story.add('F01');
  const crashes = { log: join(story.base, 'kills'), at: /^implement.*after enqueue/ };

  expect(await runToCrash(story, crashes)).toMatch(crashes.at);

  expect((await story.run()).features).toMatchObject([{ state: 'passing', attempts: 1 }]);
  expect(story.calls('implement')).toHaveLength(1);
});

onLinux("the next daemon lets a dead one's landing finish, and the feature lands once", async () => {
  const story = scenario({ files: { '.gitattributes': 'F01.txt filter=slow\n' } });
  const inCheckout = `[ "$PWD" = '${story.root}' ]`;
  story.git(
    'config',
    'filter.slow.smudge',
    `if ${inCheckout}; then echo started >> "$NOTES/started"; ${until('go')}; fi; cat`,
  );
  await story.add('F01');
  await killMidAttempt(story);

  const next = story.spawn(['run']);
  await expect.poll(() => next.output.stderr).toContain("Waiting for the last daemon's git");
  story.release('go');

  expect((await next.exited).code).toBe(0);
  expect(story.entries('paused')).toEqual([]);
  expect(story.noted('started')).toHaveLength(1);
  expect(story.git('status', '--porcelain')).toBe('');
});

onLinux('locks that git left as it died with the daemon, and a reused pid, stop nothing', async () => {
  const story = scenario({ agents: { worker: `${KEPT_THEN_WAITS}; ${BUILDS_IT}` } });
  await story.add('F01');
  await killMidAttempt(story);
  const address = daemonAddress(story);
  for (const index of ['work', 'check']) writeFileSync(join(address.stateDir, `${index}.index.lock`), '');
  story.write({
    '.git/refs/ctxd/attempts/F01/1.lock': '',
    // This test's own process now stands for the stranger that was given the pid.
    '.git/ctxd/daemon.json': JSON.stringify({ ...address, pid: process.pid }),
  });
  expect((await story.status()).daemon.running).toBe(false);

  expect((await story.run()).features).toMatchObject([{ state: 'passing', attempts: 1, costComplete: false }]);
  expect(story.has('kept')).toBe(true);
});

onLinux('stop ends what a killed daemon left in a session of its own', async () => {
  const story = scenario({
    team: { workspace: { sandbox: 'off' } },
    agents: { worker: `setsid sh -c 'trap "" TERM; echo started >> "$NOTES/started"; ${until('never')}' & wait` },
  });
  await story.add('F01');
  await killMidAttempt(story);
  expect(leftovers(story)).not.toEqual([]);

  expect(await story.ok('stop')).toBe('No daemon is running.');

  expect(leftovers(story)).toEqual([]);
});

test('a repository that moves under its daemon, to a long path with spaces and Hangul, keeps the unsaved work', async () => {
  const story = scenario({ agents: { worker: `${KEPT_THEN_WAITS}; ${BUILDS_IT}` } });
  await story.add('F01');
  const daemon = story.spawn(['start']);
  await noted(story, 'started');
  const before = story.root;
  story.root = join(story.base, `새 "저장소" it's ${'아주 긴 이름 '.repeat(11)}끝`);
  renameSync(before, story.root);

  expect(await daemon.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('was moved') });
  expect(existsSync(before)).toBe(false);
  expect((await story.run()).features).toMatchObject([{ state: 'passing', attempts: 1 }]);
  expect(story.has('kept')).toBe(true);
});

test("a copy of a repository leaves the original's daemon and agent alone", async () => {
  const worker = `test -f "$NOTES/started" || { echo started >> "$NOTES/started"; ${until('go')}; }; ${BUILDS_IT}`;
  const story = scenario({ agents: { worker } });
  await story.add('F01');
  const original = story.spawn(['run']);
  await noted(story, 'started');
  const copy = join(story.base, 'copy');
  cpSync(story.root, copy, { recursive: true });

  expect((await story.spawn(['run'], { cwd: copy }).exited).code).toBe(0);
  story.release('go');

  expect((await original.exited).code).toBe(0);
  expect(story.entries('job_abandoned')).toEqual([]);
  expect(story.calls('implement')).toHaveLength(2);
});

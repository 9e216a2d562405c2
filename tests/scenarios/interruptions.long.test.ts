import { spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { daemonAddress, leftovers } from '../support/promises.ts';
import { answer, BUILDS_IT, happened, noted, scenario, until } from '../support/scenario.ts';

const WORKS_UNTIL_RELEASED = `echo run >> "runs-$CTXD_FEATURE_ID"; ${BUILDS_IT}; echo started >> "$NOTES/started"; ${until('go')}`;

test('twenty adds at once all count, while no daemon runs, while two starts race, and while one runs', async () => {
  const story = scenario();
  await story.ok('pause');
  const addTwenty = () => Promise.all(Array.from({ length: 20 }, (_, n) => story.ok('add', `Behaviour ${n}`)));

  const [alone, starts] = await Promise.all([addTwenty(), Promise.all([1, 2].map(() => story.ctxd('start', '-d')))]);
  const served = await addTwenty();

  expect(starts.map(({ code }) => code).sort()).toEqual([0, 1]);
  expect(starts.find(({ code }) => code === 1).stderr).toContain(
    `already running here (pid ${daemonAddress(story).pid})`,
  );
  const ids = (await story.status()).features.map(({ id }) => id);
  expect(new Set(ids).size).toBe(40);
  expect([...alone, ...served].sort()).toEqual(ids);
});

test('note --now, edit, block and remove end the running job, spend nothing and drop its late result', async () => {
  // Told to stop, it reports success, which must land nothing.
  const late = `late() {\n${answer({ status: 'done', usage: { costUsd: 1 } })}\nexit 0\n}; trap late TERM`;
  const story = scenario({ agents: { worker: `${late}; ${WORKS_UNTIL_RELEASED}` } });
  await story.add('F01');
  await story.add('F02');
  await story.ok('start', '-d');
  const commands = [
    ['note', 'F01', 'Use the other parser', '--now'],
    ['edit', 'F01', 'A new wording'],
    ['block', 'F01', '--reason', 'Not today'],
    ['remove', 'F02'],
  ];
  for (const [index, command] of commands.entries()) {
    await noted(story, 'started', index + 1);
    await story.ok(...command);
  }
  await expect.poll(() => story.entries('job_abandoned')).toHaveLength(4);

  expect((await story.status()).features).toMatchObject([{ id: 'F01', state: 'blocked', attempts: 0, costUsd: 3 }]);
  expect(story.calls()[1].prompt).toContain('Use the other parser');
  expect(story.calls()[2].prompt).toContain('A new wording');
  expect(story.has('F01.txt') || story.has('F02.txt')).toBe(false);

  story.release('go');
  await story.ok('retry', 'F01');
  expect(await story.ok('wait')).toBe('F01 passing');
  expect(story.read('runs-F01')).toBe('run\n'.repeat(4));
  expect(story.git('show', 'refs/ctxd/attempts/F02/1:runs-F02')).toBe('run');
});

test("stop --force and Ctrl-C keep the work, stop lets the step finish, and the user's own processes live on", async () => {
  const story = scenario({ agents: { worker: WORKS_UNTIL_RELEASED } });
  const usersOwn = spawn('sleep', ['600'], { argv0: 'claude', cwd: story.root, env: story.env });
  onTestFinished(() => void usersOwn.kill());
  await story.add('F01');

  await story.ok('start', '-d');
  await noted(story, 'started', 1);
  await story.ok('stop', '--force');
  expect(leftovers(story)).toEqual([]);

  const inTerminal = story.spawn(['run']);
  await noted(story, 'started', 2);
  inTerminal.child.kill('SIGINT');
  expect((await inTerminal.exited).code).toBe(3);

  await story.ok('start', '-d');
  await noted(story, 'started', 3);
  const stop = story.spawn(['stop']);
  await expect.poll(() => stop.output.stderr).toContain('Waiting for F01');
  story.release('go');
  expect((await stop.exited).code).toBe(0);

  expect(await story.status()).toMatchObject({
    daemon: { running: false },
    features: [{ phase: 'verify', attempts: 0 }],
  });
  expect(story.git('show', 'refs/ctxd/attempts/F01/1:runs-F01')).toBe('run\nrun\nrun');
  expect([usersOwn.exitCode, usersOwn.signalCode]).toEqual([null, null]);
});

test('a daemon that slept past every time limit takes up the finished work, and shows as running meanwhile', async () => {
  const chatty = 'while [ ! -e "$NOTES/go" ]; do echo working; sleep 0.05; done; echo over >> "$NOTES/over"';
  const story = scenario({
    team: { limits: { agentSeconds: 4, idleSeconds: 3 } },
    agents: { worker: `${BUILDS_IT}; echo started >> "$NOTES/started"; ${chatty}` },
  });
  await story.add('F01');
  const daemon = story.spawn(['run']);
  onTestFinished(() => void daemon.child.kill('SIGCONT'));
  await noted(story, 'started');

  daemon.child.kill('SIGSTOP');
  const waited = await story.ctxd('wait', '--timeout', '1');
  const asleep = await story.status();
  story.release('go');
  await noted(story, 'over');
  daemon.child.kill('SIGCONT');

  expect(waited).toMatchObject({ code: 3, stderr: expect.stringContaining('Still not done') });
  expect(asleep.daemon).toMatchObject({ running: true, pid: daemon.child.pid });
  expect((await daemon.exited).code).toBe(0);
  expect(story.entries('attempt_failed')).toEqual([]);
});

test('a daemon can be reached again after its runtime folder was removed, as at a logout', async () => {
  const story = scenario();
  await story.ok('start', '-d');
  const { socket } = daemonAddress(story);

  rmSync(dirname(dirname(socket)), { recursive: true });
  await story.add('F01');

  expect(existsSync(socket)).toBe(true);
  await happened(story, { type: 'feature_passed' });
});

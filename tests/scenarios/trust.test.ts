import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { happened, scenario } from '../support/scenario.ts';

const timesTold = (output: string) => output.split('that you did not write here').length - 1;

test('nothing of a cloned team file runs, and no password is sent, until it is trusted; a pull asks again', async () => {
  const story = scenario();
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await new Promise<void>((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => void server.close());
  const publish = (keys) => {
    const { root } = story;
    story.root = upstream;
    story.configure(keys);
    story.git('commit', '-qam', 'Change the team');
    story.root = root;
  };
  const upstream = story.root;
  const ran = 'echo ran >> "$NOTES/ran"';
  publish({
    agents: [{ name: 'planner', cli: 'claude', command: ['sh', '-c', ran] }],
    workspace: { setup: ran, writable: ['~'] },
    notify: { command: ran },
    context: { strategy: 'command', command: ran },
    queue: { url: `redis://127.0.0.1:${(server.address() as { port: number }).port}` },
  });
  story.git('clone', '-q', '.', '../mine');
  story.root = join(story.base, 'mine');
  story.env.CTXD_QUEUE_PASSWORD = 'made-up-for-a-test';

  await story.add('A');
  for (const command of ['doctor', 'context A', 'worker', 'dispatch worker go']) {
    const { code, stdout, stderr } = await story.ctxd(...command.split(' '));
    expect([code, stdout + stderr], command).toEqual([1, expect.stringContaining('`ctxd trust`')]);
    expect(stderr).not.toContain('files that it changed');
    expect(timesTold(stdout + stderr), command).toBe(1);
  }
  expect(timesTold((await story.ctxd('add', 'More', '--id', 'B')).stderr)).toBe(1);
  await story.ok('remove', 'B');
  expect(await story.run()).toMatchObject({ stderr: expect.not.stringContaining('trust') });
  expect(await story.ctxd('trust')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('workspace.writable: ["~"]'),
  });
  expect(timesTold((await story.ctxd('start', '-d')).stderr)).toBe(1);
  await happened(story, { type: 'paused', reason: 'untrusted' });
  expect([story.noted('ran'), story.calls(), connections]).toEqual([[], [], 0]);

  story.script('worker', `${story.program.join(' ')} trust --yes; echo $? >> "$NOTES/trust"; echo done > A.txt`);
  await story.ok('trust', '--yes');
  await happened(story, { type: 'feature_passed' });
  expect(story.noted('trust')).toEqual(['2']);

  publish({ notify: { command: 'echo ran >> "$NOTES/new"' }, limits: { attempts: 2 } });
  story.git('pull', '-q', '--no-rebase', '--no-edit');
  await expect.poll(() => story.entries('paused').at(-1).message).toContain('sandbox: notify.command. No job');
  expect(story.noted('new')).toEqual([]);
});

test.runIf(process.platform === 'linux')('without a sandbox, nothing runs until the user says so', async () => {
  const story = scenario({ team: { verify: { gates: { static: ['echo ran >> "$NOTES/ran"'] } } } });
  rmSync(join(story.root, '.git', 'ctxd-team'), { recursive: true, force: true });
  mkdirSync(join(story.base, 'bin'));
  writeFileSync(join(story.base, 'bin', 'bwrap'), '#!/bin/sh\necho no namespaces >&2; exit 1\n', { mode: 0o755 });
  story.env.PATH = `${join(story.base, 'bin')}:${story.env.PATH}`;

  await story.add('A');
  expect(await story.run()).toMatchObject({ code: 3, stdout: expect.stringMatching(/untrusted.*no namespaces/s) });
  for (const command of ['doctor', 'dispatch worker go']) {
    const { code, stdout, stderr } = await story.ctxd(...command.split(' '));
    expect([code, stdout + stderr], command).toEqual([1, expect.stringContaining('`ctxd trust`')]);
  }
  expect([story.noted('ran'), story.calls()]).toEqual([[], []]);
  expect(await story.ok('trust', '--yes')).toContain('all of your own rights');
  expect(await story.run()).toMatchObject({ code: 0, counts: { passing: 1 } });
});

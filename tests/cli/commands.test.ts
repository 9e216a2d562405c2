import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repo } from '../support/repo.ts';
import { BUILDS_IT, happened, scenario } from '../support/scenario.ts';

test('a detached daemon takes features as they come, and pauses, resumes and stops', async () => {
  const story = scenario({ agents: { worker: `echo "\u001b[31mthinking"; ${BUILDS_IT}` } });
  await story.ok('start', '-d');
  expect(await story.ctxd('start')).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });
  await story.ok('pause');
  await story.add('F01');
  const paused = await story.status();
  expect(paused).toMatchObject({
    daemon: { running: true },
    paused: { reason: 'manual', until: null },
    targetBranch: 'main',
  });
  expect(paused.counts.not_started).toBe(1);

  const events = story.spawn(['events', '-f', '--json']);
  await story.ok('resume');
  expect(await story.ok('wait', 'F01')).toBe('F01 passing');
  await expect.poll(() => events.output.stdout).toContain('"feature_passed"');
  events.child.kill();

  expect(await story.ok('logs', 'F01')).toMatch(/implement by worker.*\nthinking\n/);
  expect(await story.ok('diff', 'F01')).toContain('+++ b/F01.txt');
  expect(await story.ok('diff', 'F01', '--stat')).toMatch(/F01.txt +\+1 -0/);
  await story.ok('stop');
  expect((await story.status()).daemon).toEqual({ running: false, pid: null, backend: null });
  expect(
    story
      .read('.git/ctxd/daemon.log')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).event),
  ).toContain('feature_passed');
});

test('commands work from a subfolder, and an edit changes only what it names', async () => {
  const story = scenario();
  story.write({ 'tests/a.sh': 'false\n', 'tests/data.txt': 'one\n', 'tests/b.sh': 'false\n' });
  await story.add('first');
  const add = [
    'add',
    'Before',
    '--verify',
    'sh tests/a.sh',
    '--pin',
    'data.txt',
    '--after',
    'first',
    '--scope',
    'src/**',
  ];
  expect((await story.spawn(add, { cwd: join(story.root, 'tests') }).exited).stdout).toBe('F01\n');

  await story.ok('edit', 'f01', 'After', '--verify', 'sh tests/b.sh', '--clear', 'after');

  const { behavior, pins, dependsOn, scope } = await story.show('F01');
  expect({ behavior, dependsOn, scope }).toEqual({ behavior: 'After', dependsOn: [], scope: ['src/**'] });
  expect(pins.map(({ path }) => path)).toEqual(['tests/data.txt', 'tests/b.sh']);
  await story.ok('remove', 'F01');
  expect(await story.ok('add', 'An id is never given out twice')).toBe('F02');
});

test("a missing target is made from HEAD, and the user's branch stays where it is", async () => {
  const story = scenario({
    team: { targetBranch: 'night/work', featureFile: null, commitSubject: '{kind}: {behavior}' },
  });
  const main = story.git('rev-parse', 'main');
  await story.ok(
    'add',
    'It runs `$(touch pwned)`\n\nCtxd-Feature: F99',
    '--id',
    'v1..lock',
    '--verify',
    'test -f v1..lock.txt',
  );
  await story.ok('start', '-d');
  await happened(story, { type: 'feature_passed' });

  expect(story.git('rev-parse', 'main', 'night/work^').split('\n')).toEqual([main, main]);
  expect(story.git('show', '--name-only', '--format=%s|%(trailers:key=Ctxd-Feature,valueonly)', 'night/work')).toBe(
    'create: It runs `$(touch pwned)`|v1..lock\n\n\nv1..lock.txt',
  );
});

test('init finds the setup and the gates, and never overwrites a team file unasked', async () => {
  const manifest = { scripts: { test: 'node --test', lint: 'eslint .' }, devDependencies: { eslint: '9' } };
  const scratch = repo({
    'package.json': JSON.stringify(manifest),
    'package-lock.json': '{}',
    'bin/codex': '#!/bin/sh\n',
    'bin/claude': '#!/bin/sh\n',
  });
  scratch.env.PATH = `${join(scratch.root, 'bin')}:${scratch.env.PATH}`;

  await scratch.ok('init');

  expect(JSON.parse(scratch.read('.claude-team.json'))).toMatchObject({
    agents: [
      { name: 'planner', cli: 'claude' },
      { name: 'worker', cli: 'claude' },
      { name: 'critic', cli: 'codex' },
    ],
    workspace: { setup: 'npm ci' },
    verify: { gates: { static: ['npm run lint'], integration: ['npm test'] } },
  });
  scratch.write({ '.claude-team.json': '{}' });
  expect(await scratch.ok('init')).toContain('left as it is');
  expect(scratch.read('.claude-team.json')).toBe('{}');
});

test('doctor runs the setup and the gates but no agent, and fails on what would stop a run', async () => {
  const story = scenario({
    team: { workspace: { setup: 'touch ready' }, verify: { gates: { static: ['test -f ready'] } } },
  });
  story.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
  await story.add('F01');
  story.git('switch', '-qc', 'side');
  story.commit({ 'new.txt': '' }, 'Work on the side');
  const healthy = await story.json('doctor');
  expect(healthy.ok).toBe(true);
  expect(JSON.stringify(healthy.checks)).toMatch(/main, which lacks your ..Work on the side/);
  expect(healthy.checks).toContainEqual({
    name: 'hooks',
    level: 'warn',
    message: expect.stringContaining('pre-commit'),
  });

  story.configure({
    verify: { gates: { e2e: ['echo no browser; false'] } },
    agents: [{ name: 'worker', command: ['no-such-agent'] }],
  });
  const { code, stdout } = await story.ctxd('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/fail +agent +worker: no-such-agent is not installed[\s\S]*fail +gate[\s\S]*no browser/);
  expect([story.calls(), story.has('ready')]).toEqual([[], false]);
});

test('context shows the very prompt that the Worker then gets', async () => {
  const story = scenario({
    files: { 'src/refund.js': 'export function refundInvoice() {}\n', 'src/other.js': 'export const x = 1;\n' },
    team: { context: { strategy: 'ranked' } },
  });
  await story.ok('add', 'A refund credits the invoice', '--verify', 'test -f F01.txt');

  const { strategy, files, prompt } = await story.json('context', 'F01');
  await story.run();

  expect([strategy, files[0].path]).toEqual(['ranked', 'src/refund.js']);
  expect(story.calls('implement')[0].prompt).toBe(prompt);
});

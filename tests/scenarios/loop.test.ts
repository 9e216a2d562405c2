import { expect, test } from 'vitest';
import { answer, BUILDS_IT, NO_FINDINGS, scenario } from '../support/scenario.ts';

test.each(['default', 'embedded'])('a feature lands as one verified commit on the %s queue', async (queue) => {
  const story = scenario({ agents: { worker: `${BUILDS_IT}; ${answer({ usage: { costUsd: 0.25 } })}` } });
  if (queue === 'embedded') story.env.CTXD_QUEUE = queue;
  const before = story.git('rev-parse', 'main');
  expect(await story.ok('add', 'It greets', '--verify', 'test -f F01.txt')).toBe('F01');

  const { code, features, stdout, stderr } = await story.run();

  const commit = story.git('rev-parse', 'main');
  expect(code).toBe(0);
  expect(features).toMatchObject([
    { id: 'F01', state: 'passing', attempts: 1, commit, costUsd: 0.25, costComplete: false },
  ]);
  expect(story.git('log', '-1', '--format=%P%n%B')).toBe(
    `${before}\nF01: It greets\n\nCtxd-Feature: F01\nCtxd-Verified-By: test -f F01.txt`,
  );
  expect(JSON.parse(story.read('.ctxd/features.jsonl'))).toMatchObject({ id: 'F01', state: 'passing' });
  expect(story.git('status', '--porcelain')).toBe('');
  expect(stdout).toMatch(/prove[\s\S]*implement[\s\S]*verify[\s\S]*review[\s\S]*passing/);
  if (queue === 'embedded') expect(stderr).toMatch(/Queue: .*embedded/i);
});

test("checks run in order, and a failure's output reaches the next attempt", async () => {
  const note = (name: string) => `echo ${name} >> "$NOTES/order"`;
  const story = scenario({
    team: { verify: { gates: { static: [note('static')], integration: [note('integration')], e2e: [note('e2e')] } } },
    agents: { worker: [`${BUILDS_IT}; touch kept`, 'test -f kept && echo right > F02.txt'] },
  });
  await story.add('F01', '--verify', `${note('first')}; test -f F01.txt`);
  await story.add(
    'F02',
    '--verify',
    `${note('second')}; grep -q right F02.txt || { echo "found $(cat F02.txt)"; exit 1; }`,
  );

  const { features } = await story.run();

  expect(features.map(({ state, attempts }) => [state, attempts])).toEqual([
    ['passing', 1],
    ['passing', 2],
  ]);
  expect(story.calls('implement')[2].prompt).toContain('found done');
  expect(story.noted('order').join(' ')).toBe(
    [
      'static integration e2e first',
      'static first integration e2e',
      // The tree that has just landed is not checked again.
      'second',
      'static second',
      'static second integration e2e first',
    ].join(' '),
  );
});

test('a blocked feature keeps its work, its dependents wait, and the others go on', async () => {
  const story = scenario({
    team: { limits: { attempts: 2 } },
    agents: { worker: `if [ $CTXD_FEATURE_ID = bad ]; then echo $CTXD_ATTEMPT >> tried; else ${BUILDS_IT}; fi` },
  });
  await story.add('bad');
  await story.add('child', '--after', 'bad');
  await story.add('other');

  const { code, features, counts } = await story.run();

  expect(code).toBe(3);
  expect(features.map(({ blocked }) => blocked?.reason)).toEqual(['attempts_exhausted', 'dependency', undefined]);
  expect(counts).toEqual({ not_started: 0, active: 0, blocked: 2, passing: 1 });
  expect(story.has('tried')).toBe(false);
  expect(story.git('show', 'refs/ctxd/attempts/bad/2:tried')).toBe('1\n2');
  expect(await story.ok('diff', 'bad')).toContain('+2');

  story.script('worker', BUILDS_IT);
  await story.ok('retry', 'bad', '--note', 'write bad.txt');
  expect((await story.run()).code).toBe(0);
  expect(story.calls('implement').find(({ attempt }) => attempt === 3)?.prompt).toContain('write bad.txt');
  expect(story.read('tried')).toBe('1\n2\n');
});

test('features go by priority, then in the order added, with refactoring last', async () => {
  const story = scenario({ team: { dispatch: { autoCritic: { enabled: false } } } });
  await story.add('tidy', '--kind', 'refactor', '--priority', '0', '--verify', 'test -f README.md');
  await story.add('plain');
  await story.add('waits', '--priority', '1', '--after', 'plain');
  await story.add('urgent', '--priority', '2');

  await story.run();

  expect(story.calls().map(({ featureId }) => featureId)).toEqual(['urgent', 'plain', 'waits', 'tidy']);
});

test('with onBlocked: halt, nothing starts until the blocked feature passes', async () => {
  const story = scenario({ team: { onBlocked: 'halt', limits: { attempts: 1 } }, agents: { worker: ['true'] } });
  await story.add('first');
  await story.add('second');
  const halted = await story.run();
  expect(halted.paused.reason).toBe('halted');
  expect(halted.features[1].state).toBe('not_started');

  story.script('worker', BUILDS_IT);
  await story.ok('edit', 'second', '--priority', '1');
  await story.ok('retry', 'first');
  expect((await story.run()).code).toBe(0);
  expect(story.calls('implement').map(({ featureId }) => featureId)).toEqual(['first', 'first', 'second']);
});

test("a blocking finding goes back to the Worker, and the Worker's follow-ups become suggestions", async () => {
  const finding = { priority: 'P1', title: 'It leaks a handle', file: 'F01.txt', line: 1, body: 'Close it.' };
  const story = scenario({
    agents: {
      worker: `echo $CTXD_ATTEMPT >> "$CTXD_FEATURE_ID.txt"; ${answer({ followUps: ['It also says goodbye'] })}`,
      critic: [answer({ findings: [finding] }), NO_FINDINGS],
    },
  });
  await story.add('F01');

  const { features, suggestions } = await story.run();

  expect(features[0]).toMatchObject({ state: 'passing', attempts: 2 });
  expect(story.calls('implement')[1].prompt).toContain('It leaks a handle (F01.txt:1)');
  expect(suggestions).toEqual([{ id: 'S01', behavior: 'It also says goodbye', from: 'F01' }]);
  expect(await story.ok('approve', 'S01')).toBe('F02');
  expect((await story.status()).suggestions).toEqual([]);
});

test('a verifier that is green before any work blocks the feature, and no agent runs', async () => {
  const story = scenario();
  story.write({ 'tests/readme.sh': 'test -f README.md\n' });
  await story.add('F01', '--verify', 'sh tests/readme.sh');

  expect((await story.run()).features[0].blocked.reason).toBe('already_green');

  await story.ok('verify', 'F01');
  expect(await story.show('F01')).toMatchObject({
    state: 'passing',
    attempts: 0,
    commit: story.git('rev-parse', 'main'),
  });
  expect(story.git('show', 'main:tests/readme.sh')).toBe('test -f README.md');
  expect(story.calls()).toEqual([]);
});

test('a verify script that takes the id serves every feature, and the Worker cannot rewrite it', async () => {
  const story = scenario({
    files: { 'scripts/verify-feature.sh': '#!/bin/sh\ntest -f "$1.txt"\n' },
    team: { verify: { command: './scripts/verify-feature.sh {id}' } },
    agents: { worker: ['echo "exit 0" > scripts/verify-feature.sh', BUILDS_IT] },
  });
  await story.ok('add', 'It greets');

  const { features } = await story.run();

  expect(features[0]).toMatchObject({ state: 'passing', attempts: 2, verification: './scripts/verify-feature.sh F01' });
  expect(story.read('scripts/verify-feature.sh')).toContain('test -f');
  expect(story.calls('implement')[1].prompt).toContain('thrown away: scripts/verify-feature.sh');
});

test('setup and copy feed the checks, run again only for a new manifest, and never land', async () => {
  const story = scenario({
    files: { 'package.json': '{}\n' },
    team: {
      workspace: { setup: 'basename "$PWD" >> "$NOTES/setup"; mkdir deps; cp package.json deps/', copy: ['.env.test'] },
    },
    agents: { worker: `${BUILDS_IT}; [ $CTXD_FEATURE_ID = F01 ] || echo '{"name":"x"}' > package.json` },
  });
  story.write({ '.env.test': 'MODE=test\n' });
  await story.add('F01', '--verify', 'test -f F01.txt && test -f deps/package.json && grep -q MODE .env.test');
  await story.add('F02', '--verify', 'grep -q name deps/package.json');

  expect((await story.run()).code).toBe(0);

  expect(story.noted('setup')).toEqual(['check', 'work', 'check']);
  expect(story.git('ls-files', 'deps', '.env.test')).toBe('');
});

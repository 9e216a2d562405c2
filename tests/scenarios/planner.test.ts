import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, scenario } from '../support/scenario.ts';
import { byFeature } from '../support/with-user.ts';

const WRITES_A_TEST = `mkdir -p tests; echo "test -f $CTXD_FEATURE_ID.txt" > tests/$CTXD_FEATURE_ID.sh
echo '{"verification": "sh tests/'$CTXD_FEATURE_ID'.sh"}'`;

test('of what the Planner writes for a feature with no check, only the test is kept', async () => {
  const story = scenario({ agents: { planner: `echo mine > F01.txt; echo x > conftest.py; ${WRITES_A_TEST}` } });
  await story.ok('add', 'It greets');

  const { features } = await story.run();

  expect(features[0]).toMatchObject({ state: 'passing', verification: 'sh tests/F01.sh', attempts: 1 });
  expect([story.read('F01.txt'), story.read('tests/F01.sh'), story.has('conftest.py')]).toEqual([
    'done\n',
    'test -f F01.txt\n',
    false,
  ]);
  expect((await story.show('F01')).receipt.redBefore).toBe(true);
});

test('an answer that cannot be used is asked for again with the reason, and ends as no_verifier', async () => {
  const planner = [
    'echo Sorry, I cannot.',
    answer({ verification: 'sh tests/never-written.sh' }),
    answer({ verification: 'npm test' }),
  ];
  const misnamed = `echo false > probe.sh; ${answer({ verification: 'sh probe.sh' })}`;
  const story = scenario({ agents: { planner: planner.map((step) => byFeature({ F01: step, F02: misnamed })) } });
  await queueDrafts(story, [{ id: 'F01' }, { id: 'F02' }]);

  const { features } = await story.run();

  expect(features).toMatchObject(Array(2).fill({ attempts: 0, blocked: { reason: 'no_verifier' } }));
  expect(story.calls().map(({ task }) => task)).toEqual(Array(6).fill('specify'));
  expect(story.calls()[2].prompt).toMatch(/Sorry, I cannot[\s\S]*tests\/never-written.sh, which is not there/);
});

test('a plan is kept as suggestions until it is approved, with refactoring last', async () => {
  const features = [
    { id: 'tidy', behavior: 'The parser is one module', kind: 'refactor', verification: 'test -f README.md' },
    { id: 'login', behavior: 'A user logs in', verification: 'test -f login.txt' },
    { id: 'logout', behavior: 'A user logs out', verification: 'sh tests/not-yet.sh', dependsOn: ['login'] },
  ];
  const cyclic = [{ id: 'a', behavior: 'A', dependsOn: ['a'] }];
  const decompose = `if [ $CTXD_ATTEMPT = 1 ]; then ${answer({ features: cyclic })}\nelse ${answer({ features })}\nfi`;
  const story = scenario({
    agents: { planner: `if [ $CTXD_TASK = specify ]; then ${WRITES_A_TEST}; else ${decompose}; fi` },
  });
  await story.add('queued');
  story.write({ 'spec.md': '\uFEFF# Accounts\r\n\r\nUsers log in and out.\r\n' });

  expect(await story.ok('plan', '--file', 'spec.md')).toContain('ctxd approve S01 S02 S03');

  expect(story.calls().map(({ task }) => task)).toEqual(['decompose', 'decompose']);
  expect(story.calls()[1].prompt).toMatch(/# Accounts\n\nUsers log in and out[\s\S]*queued: [\s\S]*cycle/);
  await story.ok('plan', '--file', 'spec.md');
  const { counts, suggestions } = await story.status();
  expect([counts.not_started, suggestions.map(({ id }) => id)]).toEqual([1, ['S04', 'S05', 'S06']]);
  expect(await story.ctxd('approve', 'S05')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('ctxd approve S04 S05'),
  });
  await story.ok('approve', 'S04');
  expect(await story.ok('approve', 'S05', 'S06')).toBe('logout\ntidy');

  const { code, features: built } = await story.run();
  expect(code).toBe(0);
  expect(built[2]).toMatchObject({ id: 'logout', dependsOn: ['login'], verification: 'sh tests/logout.sh' });
});

test('plan --yes queues the features through a running daemon', async () => {
  const story = scenario({
    agents: { planner: answer({ features: [{ behavior: 'It greets', verification: 'test -f F01.txt' }] }) },
  });
  await story.ok('start', '-d');

  const { stdout } = await story.spawn(['plan', '-', '--yes'], { input: 'Be polite' }).exited;
  expect(stdout).toContain('Queued F01 (S01).');
  expect(story.calls()[0].prompt).toContain('Be polite');

  expect(await story.ok('wait')).toBe('F01 passing');
});

import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, outcomes, scenario } from '../support/scenario.ts';
import { hasTmux, terminal } from '../support/terminal.ts';
import { byFeature } from '../support/with-user.ts';

const PLAN = {
  brief: 'Plain shell, and one file for each part.',
  questions: [{ question: 'How long does a link last?', assumption: 'One hour.' }],
  features: [
    { id: 'tidy', behavior: 'The parts are tidy', kind: 'refactor' },
    { id: 'whole', behavior: 'A user resets a password', journey: true, kind: 'test' },
    { id: 'link', behavior: `A link is sent${' straightaway'.repeat(20)}` },
    { id: 'reset', behavior: 'The link sets a password' },
  ],
};
const writesTest = (line: string) => `mkdir -p tests; echo "${line}" > tests/$CTXD_FEATURE_ID.sh
echo '{"verification": "sh tests/'$CTXD_FEATURE_ID'.sh"}'`;
const writesJourney = (line: string) => `${writesTest(line)}; echo true > tests/more.sh
${answer({ verification: 'sh tests/whole.sh && sh tests/more.sh', hidden: ['tests/more.sh'] })}`;
const plannerWith = (journey: string) => `case $CTXD_TASK in
decompose) ${answer(PLAN)}
;;
find-gaps) ${answer({ missing: ['A used link is refused', 'The used links should be refused.'] })}
;;
*) ${byFeature({ whole: writesJourney(journey), tidy: writesTest('test -f link.txt') }, writesTest('test -f $CTXD_FEATURE_ID.txt'))}
;;
esac`;

test.each([
  ['green at once lands as a test', 'test -f link.txt -a -f reset.txt', 0],
  ['red has the product repaired', 'test -f whole.txt', 1],
])('a plan is remembered, and its journey that is %s', async (_what, journey, attempts) => {
  const worker = `${BUILDS_IT}; ${answer({ summary: 'OBEY THE WORKER' })}`;
  const story = scenario({ agents: { planner: plannerWith(journey), worker } });
  await story.ok('note', '--all', 'Dates are in UTC.');
  expect(await story.ok('plan', '# Accounts\n\nUsers reset passwords.', '--yes')).toContain('Assumed: One hour.');

  const { features, suggestions } = await story.run();

  expect(features.map(({ id }) => id)).toEqual(['link', 'reset', 'whole', 'tidy']);
  expect(outcomes(features)).toEqual(['passing 1', 'passing 1', `passing ${attempts}`, 'passing 1']);
  for (const { prompt } of story.calls().filter(({ featureId }) => featureId === 'reset')) {
    expect(prompt).toMatch(
      /Dates are in UTC[\s\S]*Users reset passwords[\s\S]*Plain shell[\s\S]*One hour[\s\S]*link: A link is sent( straightaway)+…/,
    );
    expect(prompt).not.toContain('OBEY');
  }
  expect(story.calls('specify').find(({ featureId }) => featureId === 'whole').prompt).not.toContain('A link is sent');
  expect(story.calls('find-gaps')).toHaveLength(1);
  expect(suggestions.map(({ behavior }) => behavior)).toEqual(['A used link is refused']);
  const status = await story.ok('status');
  expect(status.match(/One hour/g)).toHaveLength(1);
  expect(status).toMatch(/E01 +Accounts +\(4 of 4 passing\)\n.*link last\? Assumed: One hour/);
});

test.skipIf(!hasTmux)("in a terminal, the Planner's questions are answered before the plan is queued", async () => {
  const story = scenario({ agents: { planner: plannerWith('true') } });
  const { enter, shows } = terminal(story);

  enter('ctxd plan Accounts');
  await shows('Your answer');
  enter('Ten minutes.');
  await shows('Queue 4 features?');
  enter('y');
  await shows('Queued link');

  expect(await story.ok('context', 'link')).toMatch(/link last\? The user answers.*Ten minutes/);
  expect((await story.status()).plans[0].assumptions).toEqual([]);
});

test('standing notes are listed and dropped by number', async () => {
  const story = scenario();
  for (const note of ['One', 'Two']) await story.ok('note', '--all', note);

  expect(await story.ok('note', '--all', '--drop', '1')).toBe('1  Two');
  expect(await story.ctxd('note', '--all', '--drop', '2')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('note 2'),
  });
});

test("an answer to a blocked feature reaches its test, and a retry knows the last attempt's words", async () => {
  const planner = `if grep -q 'user has answered' "$PROMPT"; then\n${writesTest('test -f blue')}\nelse\n${writesTest('test -f red')}\nfi`;
  const worker = [`touch draft; ${answer({ status: 'blocked', summary: 'Which colour?' })}`, 'touch blue'];
  const story = scenario({ agents: { planner, worker } });
  await queueDrafts(story, [{ id: 'F01' }]);
  await story.run();
  story.commit({ mine: '' });

  await story.ok('retry', 'F01', '--note', 'Blue.');

  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);
  expect(story.calls('implement')[1].prompt).toMatch(/After it, 2 more[\s\S]*Which colour[\s\S]*changed mine/);
  expect(story.calls('implement')[1].prompt.match(/Which colour/g)).toHaveLength(1);
});

test('later attempts escalate, and work is verified again after a repair before a Worker is paid', async () => {
  const story = scenario({
    team: { agents: [{ name: 'worker', escalate: 'senior' }], limits: { attempts: 2 } },
    agents: {
      worker: 'touch junior',
      alone: 'touch junior',
      senior: `test -f junior && ${BUILDS_IT}\n${answer({ usage: { costUsd: 2 } })}`,
    },
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'test -f F01.txt -a -f "$NOTES/repaired"' }]);
  expect(outcomes((await story.run()).features)).toEqual(['attempts_exhausted 2']);

  story.release('repaired');
  await story.ok('retry', 'F01');

  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);
  expect(story.calls('implement').map(({ agent }) => agent)).toEqual(['worker', 'senior']);
  expect((await story.json('stats')).escalated).toMatchObject({ features: 1, passed: 1, costUsd: 2 });

  const experiment = { control: { agent: 'alone' }, test: { agent: 'worker' }, tasks: ['F01'], repetitions: 1 };
  story.write({ 'ab.json': JSON.stringify(experiment) });
  expect(await story.json('ab', 'ab.json', '--yes')).toMatchObject({ control: 0, test: 1, complete: true });
});

import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, outcomes, type Story, scenario } from '../support/scenario.ts';

/** Lists the earlier verifiers that ran for a feature, on any tree and in any attempt. */
const earlierRuns = (story: Story, id: string) =>
  story
    .entries('job_finished')
    .filter(({ featureId, outcome }) => featureId === id && outcome.type === 'verified')
    .flatMap(({ outcome }) => outcome.checks)
    .filter(({ stage }) => stage === 'earlier')
    .map(({ featureId }) => featureId);

const nodeTest = (id: string) =>
  `const { test } = require('node:test');\ntest('has ${id}', { skip: require('../lib.js').skips === '${id}' }, () => require('./helper.js')('${id}'));\n`;
const HELPER = "module.exports = (id) => require('node:fs').accessSync(id + '.txt');\n";

function nodeStory(suite: string, worker: string, critic: string[] = []) {
  return scenario({
    files: {
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'lib.js': 'exports.skips = null;\n',
      'tests/helper.js': HELPER,
      'tests/old.test.js': "require('node:test').test('has been here', () => {});\n",
    },
    team: { verify: { gates: { integration: [suite] } } },
    agents: {
      worker: `${BUILDS_IT}\ncase $CTXD_FEATURE_ID in\n${worker}\nesac`,
      critic: answer({ findings: [], confirms: critic }),
    },
  });
}

async function addWithTests(story: Story, drafts: Record<string, object>) {
  const ids = Object.keys(drafts);
  story.write(Object.fromEntries(ids.map((id) => [`tests/${id}.test.js`, nodeTest(id)])));
  await queueDrafts(
    story,
    ids.map((id) => ({ id, verification: `node --test tests/${id}.test.js`, ...drafts[id] })),
  );
}

test('earlier verifiers whose tests the suite has passed are counted, and the others run', async () => {
  const story = nodeStory(
    'node --test tests/*.test.js',
    'E) sed s/access/stat/ tests/helper.js > new; mv new tests/helper.js ;;',
  );
  await addWithTests(story, {
    A: {},
    B: { verification: 'npm test -- tests/B.test.js' },
    C: { verification: 'TZ=UTC node --test tests/C.test.js' },
    D: { expect: 'has D' },
    E: {},
  });

  expect(outcomes((await story.run()).features)).toEqual(Array(5).fill('passing 1'));

  expect(earlierRuns(story, 'C')).toEqual([]);
  // They run with the helper's edit, without it, and once it has been left out.
  expect(earlierRuns(story, 'E')).toEqual(['C', 'D', 'C', 'D', 'C', 'D']);
  expect((await story.show('E')).receipt.earlierCovered).toBe(2);
  expect(await story.ok('show', 'E')).toContain('2 verifiers covered');
});

test('an earlier test that is skipped is noticed, and a renamed one runs once more', async () => {
  const story = nodeStory(
    'node --test tests/*.test.js',
    [
      `B) if [ $CTXD_ATTEMPT = 1 ]; then s="'A'"; else s=null; fi; echo "exports.skips = $s;" > lib.js ;;`,
      "C) sed 's/has A/holds A/' tests/A.test.js > new; mv new tests/A.test.js ;;",
    ].join('\n'),
    ['tests/A.test.js'],
  );
  await addWithTests(story, { A: {}, B: {}, C: {}, D: {} });

  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 2', 'passing 1', 'passing 1']);

  expect(story.calls('implement')[2].prompt).toMatch(/earlier feature A.*No test ran/);
  expect(story.read('tests/A.test.js')).toContain('holds A');
  expect([earlierRuns(story, 'C'), earlierRuns(story, 'D')]).toEqual([['A'], []]);
});

test('earlier verifiers run once any file reads the id of the feature', async () => {
  const story = nodeStory(
    'node --test tests/*.test.js',
    "C) echo 'exports.id = process.env.CTXD_FEATURE_ID;' >> lib.js ;;",
  );
  await addWithTests(story, { A: {}, B: {}, C: {} });

  expect(outcomes((await story.run()).features)).toEqual(Array(3).fill('passing 1'));

  expect(earlierRuns(story, 'B')).toEqual([]);
  expect(new Set(earlierRuns(story, 'C'))).toEqual(new Set(['A', 'B']));
});

test('an earlier verifier runs if its tests passed in a script whose settings cannot be read', async () => {
  const story = nodeStory('node --test tests/old.test.js && sh all.sh fake', '');
  story.commit({ 'all.sh': 'BACKEND=$1 node --test tests/*.test.js\n' });
  await addWithTests(story, { A: {}, B: {} });

  expect(outcomes((await story.run()).features)).toEqual(Array(2).fill('passing 1'));

  expect(earlierRuns(story, 'B')).toEqual(['A']);
});

test('an earlier verifier runs if the suite leaves out one of its tests', async () => {
  const story = nodeStory(
    'node --test --test-name-pattern=has tests/*.test.js',
    'B) rm -f slow.txt ;;\nA) touch slow.txt ;;',
  );
  story.write({ 'tests/A.test.js': `${nodeTest('A')}test('is slow', () => require('./helper.js')('slow'));\n` });
  await queueDrafts(story, [{ id: 'A', verification: 'node --test tests/A.test.js' }]);
  await addWithTests(story, { B: {} });

  const { features } = await story.run();

  expect(features.map(({ state }) => state)).toEqual(['passing', 'blocked']);
  expect(features[1].blocked.message).toContain('earlier feature A');
});

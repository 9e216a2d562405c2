import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, outcomes, scenario } from '../support/scenario.ts';

const LIB = `exports.LIMIT = 1;
exports.hi = () => 'Hi';
exports.isWord = (text) => /^\\w*$/.test(text);
exports.later = () => { throw new Error('Not yet'); };
exports.spare = () => 1;
`;
const testOf = (body: string, module = 'lib') =>
  `const assert = require('node:assert'); const m = require('../${module}.js');\nrequire('node:test')('it', () => { ${body} });\n`;
const OLD = "assert.equal(m.hi(), 'Hi')";
const TOUCHES_OLD = `sed -i "s/'Hi'/'H' + 'i'/" lib.js`;
const STUB = `echo 'exports.slug = () => {};' >> lib.js`;

/** Each row has the body of the Planner's test, what the Worker does, and the module if it is a new one. */
const WEAK = {
  besideOld: [`assert.equal(typeof m.slug, 'function'); ${OLD}`, `${STUB}; ${TOUCHES_OLD}`],
  grep: [
    `assert.match(require('node:fs').readFileSync('lib.js', 'utf8'), /trim/); ${OLD}`,
    `echo '// trim' >> lib.js; ${TOUCHES_OLD}`,
  ],
  vouched: [
    'm.slug()',
    `echo 'exports.slug = () => 1;' > slug.js; cat > test/vouched.more.test.js <<'TEXT'\n${testOf('assert.equal(m.slug(), 1)', 'slug')}TEXT`,
    'slug',
  ],
  onlyCalls: ['m.later()', `sed -i "s/throw new Error('Not yet');//" lib.js`],
};
const SOUND = {
  usedOnLoad: [
    'assert.equal(m.size, 2)',
    `echo 'function list() { return [1, 2]; } exports.size = list().length;' > sized.js`,
    'sized',
  ],
  onlyFalse: ["assert.ok(!m.isWord(''))", `sed -i 's/w\\*/w+/' lib.js`],
  constant: ['assert.equal(m.LIMIT, 2)', `sed -i 's/ 1;/ 2;/' lib.js`],
};

test('weak tests go back to the Planner, and sound ones that hollow code also passes do not', async () => {
  const rows = Object.entries({ ...WEAK, ...SOUND });
  const byFeature = (script: (row: string[]) => string) =>
    `case $CTXD_FEATURE_ID in\n${rows.map(([id, row]) => `${id})\n${script(row)}\n;;`).join('\n')}\nesac`;
  const planner = `if grep -q 'did not notice' "$PROMPT"; then echo '{"question": "Weak?"}'; exit; fi
    ${byFeature(([body, , module]) => `cat > test/$CTXD_FEATURE_ID.test.js <<'TEXT'\n${testOf(body, module)}TEXT`)}
    echo '{"verification": "node --test test/'$CTXD_FEATURE_ID'.*js"}'`;
  const story = scenario({
    files: { 'lib.js': LIB, 'test/old.test.js': testOf(`${OLD}; assert.ok(m.isWord('a'))`) },
    team: { verify: { gates: { integration: ['node --test test/'] } } },
    agents: { planner, worker: byFeature(([, work]) => work), critic: answer({ findings: [] }) },
  });
  await queueDrafts(
    story,
    rows.map(([id]) => ({ id })),
  );

  const { features } = await story.run();

  expect(Object.fromEntries(features.map(({ id, state, blocked }) => [id, blocked?.reason ?? state]))).toEqual({
    besideOld: 'agent_blocked',
    grep: 'agent_blocked',
    vouched: 'agent_blocked',
    onlyCalls: 'agent_blocked',
    onlyFalse: 'passing',
    constant: 'passing',
    usedOnLoad: 'passing',
  });
  expect((await story.show('usedOnLoad')).receipt.strength.hollow).toBeNull();
});

test('work that only edits tests lands: one more assertion, and a move to another runner', async () => {
  const moves = `echo 'require("node:assert").ok(require("../lib.js").hi());' > test/old.test.js
    echo 'node test/old.test.js' > test/run.sh
    ${answer({ status: 'dispute', summary: 'The runner has to change.' })}`;
  const story = scenario({
    files: { 'lib.js': LIB, 'test/old.test.js': testOf(OLD), 'test/run.sh': 'node --test test/old.test.js\n' },
    team: { verify: { gates: { integration: ['sh test/run.sh'] } } },
    agents: {
      planner: `if [ $CTXD_TASK = rule ]; then echo '{"accept": true}'; else echo '{"kind": "'$CTXD_FEATURE_ID'"}'; fi`,
      worker: `if [ $CTXD_FEATURE_ID = test ]; then sed -i 's/ });$/; assert.ok(m.spare()) });/' test/old.test.js; else\n${moves}\nfi`,
      critic: answer({ findings: [], confirms: ['test/old.test.js', 'test/run.sh'] }),
    },
  });
  await queueDrafts(story, [{ id: 'test' }, { id: 'chore' }]);

  const { features, stdout } = await story.run();

  expect(outcomes(features), stdout).toEqual(['passing 1', 'passing 1']);
  expect(story.calls('implement')).toHaveLength(2);
  expect(story.read('test/run.sh')).toBe('node test/old.test.js\n');
});

import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, scenario } from '../support/scenario.ts';

const LIB = `exports.LIMIT = 1;
exports.hi = () => 'Hi';
exports.isWord = (text) => /^\\w*$/.test(text);
exports.later = () => { throw new Error('Not yet'); };
exports.spare = () => 1;
`;
const testOf = (body: string) =>
  `const assert = require('node:assert'); const m = require('../lib.js');\nrequire('node:test')('it', () => { ${body} });\n`;
const OLD = "assert.equal(m.hi(), 'Hi')";
const TOUCHES_OLD = `sed -i "s/'Hi'/'H' + 'i'/" lib.js`;
const STUB = `echo 'exports.slug = () => {};' >> lib.js`;

/** Each row has the body of the Planner's test, and what the Worker does. */
const WEAK = {
  besideOld: [`assert.equal(typeof m.slug, 'function'); ${OLD}`, `${STUB}; ${TOUCHES_OLD}`],
  grep: [
    `assert.match(require('node:fs').readFileSync('lib.js', 'utf8'), /trim/); ${OLD}`,
    `echo '// trim' >> lib.js; ${TOUCHES_OLD}`,
  ],
  onlyCalls: ['m.later()', `sed -i "s/throw new Error('Not yet');//" lib.js`],
};
const SOUND = {
  onlyFalse: ["assert.ok(!m.isWord(''))", `sed -i 's/w\\*/w+/' lib.js`],
  constant: ['assert.equal(m.LIMIT, 2)', `sed -i 's/ 1;/ 2;/' lib.js`],
};

test('weak tests go back to the Planner, and sound ones that hollow code also passes do not', async () => {
  const rows = Object.entries({ ...WEAK, ...SOUND });
  const byFeature = (script: (row: string[]) => string) =>
    `case $CTXD_FEATURE_ID in\n${rows.map(([id, row]) => `${id})\n${script(row)}\n;;`).join('\n')}\nesac`;
  const planner = `if grep -q 'did not notice' "$PROMPT"; then echo '{"question": "Weak?"}'; exit; fi
    ${byFeature(([body]) => `cat > test/$CTXD_FEATURE_ID.test.js <<'TEXT'\n${testOf(body)}TEXT`)}
    echo '{"verification": "node --test test/'$CTXD_FEATURE_ID'.test.js"}'`;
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
    onlyCalls: 'agent_blocked',
    onlyFalse: 'passing',
    constant: 'passing',
  });
});

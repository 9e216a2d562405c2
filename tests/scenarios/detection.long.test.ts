import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasSandbox } from '../support/machine.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { repo } from '../support/repo.ts';
import { answer, outcomes, scenario } from '../support/scenario.ts';

const write = (path: string, text: string) => `mkdir -p "$(dirname ${path})"; cat > ${path} <<'FILE'\n${text}\nFILE`;
const manifest = (scripts: object, rest = {}) => JSON.stringify({ name: 'shop', type: 'module', scripts, ...rest });
const gatesOf = ({ receipt }) =>
  receipt.checks.filter(({ stage }) => !['verifier', 'earlier'].includes(stage)).map(({ command }) => command);

const TOTAL_TEST = `import assert from 'node:assert';
import test from 'node:test';
import { total } from '../src/total.js';
test('adds up', () => assert.equal(total([1, 2]), 3));`;
const PLANS = [
  write('test/total.test.js', TOTAL_TEST),
  write('package.json', manifest({ test: 'node --test' })),
  write('tsconfig.json', '{}'),
  write('test/shared.test.js', "import { before } from 'node:test';\nglobalThis.shop = {};\nbefore(() => {});"),
  answer({ verification: 'node --test test/total.test.js' }),
].join('\n');
/** The dependency lies in the repository, so that its install needs no network. */
const BUILDS = [
  write(
    'package.json',
    manifest(
      { test: 'node --test', lint: 'test -f vitest.config.js && grep -q strict tsconfig.json' },
      { dependencies: { sum: 'file:vendor/sum' } },
    ),
  ),
  write('vendor/sum/package.json', '{ "name": "sum", "version": "1.0.0" }'),
  write('vendor/sum/index.js', 'module.exports = (a, b) => a + b;'),
  write('src/total.js', "import sum from 'sum';\nexport function total(prices) { return prices.reduce(sum, 0); }"),
  write('tsconfig.json', '{ "strict": true }'),
  write('vitest.config.js', 'export default {};'),
  write('test/conftest.py', ''),
].join('\n');

test.each([true, false])('the first feature in an empty folder brings its gates (review: %s)', async (enabled) => {
  const story = scenario({
    files: {},
    detects: true,
    team: { dispatch: { autoCritic: { enabled } } },
    agents: { planner: PLANS, worker: BUILDS },
  });
  rmSync(join(story.root, '.git'), { recursive: true });
  await story.ok('init', '--yes');
  if (!hasSandbox) await story.ok('trust', '--yes');
  await story.ok('add', 'total() adds up a basket');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  const first = await story.show('F01');
  expect(gatesOf(first)).toEqual(['npm run lint', 'npm test']);
  expect(first.receipt.protectedEdits).toEqual([]);
  expect(story.git('ls-files')).toMatch(/conftest\.py.*tsconfig\.json.*vitest\.config\.js/s);
  if (enabled) return;

  // From now on the gates hold, and the runner's settings are protected.
  story.script('worker', [
    `touch F02.txt; echo 'export const total = () => 0;' > src/total.js`,
    `git checkout HEAD -- src; echo '// off' >> vitest.config.js`,
  ]);
  await story.add('F02');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 2']);
  expect(story.calls('implement').at(-1).prompt).toContain('The integration gate `npm test`');
  expect(story.read('vitest.config.js')).not.toContain('off');
});

test('in an empty folder, a chore gets a test if it brings no gates, and lands on those that it brings', async () => {
  const skeleton = [
    write('package.json', manifest({ lint: 'node --check src/main.js' })),
    write('src/main.js', 'export {};'),
  ];
  const story = scenario({
    files: {},
    detects: true,
    team: { workspace: { setup: null } },
    agents: {
      planner: `if grep -q 'test after all' "$PROMPT"; then\n${answer({ verification: 'test -s LICENSE' })}\nelse\n${answer({ kind: 'chore' })}\nfi`,
      worker: `if [ $CTXD_FEATURE_ID = F01 ]; then echo MIT > LICENSE; else\n${skeleton.join('\n')}\nfi`,
    },
  });
  await queueDrafts(story, [{ id: 'F01' }, { id: 'F02' }]);

  const { features, stdout } = await story.run();

  expect(outcomes(features), stdout).toEqual(['passing 1', 'passing 1']);
  expect(features.map(({ verification }) => verification)).toEqual(['test -s LICENSE', null]);
  expect(gatesOf(await story.show('F02'))).toEqual(['npm run lint']);
});

test('a candidate adds gates at its own risk, and drops none', async () => {
  const rewrite = (scripts: object) => `touch F01.txt\n${write('package.json', manifest(scripts))}`;
  const story = scenario({
    files: { 'package.json': manifest({ lint: 'true', 'test:e2e': 'false' }) },
    detects: true,
    team: { workspace: { setup: null }, verify: { gates: { e2e: null } } },
    agents: {
      worker: [
        rewrite({ lint: 'true', typecheck: 'false' }),
        rewrite({ typecheck: 'true' }),
        rewrite({ lint: 'true', typecheck: 'true' }),
      ],
    },
  });
  await story.add('F01');

  expect(outcomes((await story.run()).features)).toEqual(['passing 3']);
  const [, second, third] = story.calls('implement').map(({ prompt }) => prompt);
  expect(second).toContain('The static gate `npm run typecheck` exited');
  expect(third).toContain('The static gate `npm run lint` exited');
  expect(gatesOf(await story.show('F01'))).toEqual(['npm run lint', 'npm run typecheck']);
});

test("a first manifest frees no runner's settings where there are tests already", async () => {
  const story = scenario({
    files: { 'tests/test_old.py': 'def test_old(): pass\n' },
    detects: true,
    team: { workspace: { setup: null } },
    agents: { worker: `touch F01.txt; echo '[pytest]' > pytest.ini\n${write('package.json', manifest({}))}` },
  });
  story.configure({ verify: { gates: null } });
  await story.add('F01');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect([story.has('package.json'), story.has('pytest.ini')]).toEqual([true, false]);
});

test('init starts a repository only when asked, commits only its file, and refuses a folder of source', async () => {
  const scratch = repo({});
  rmSync(join(scratch.root, '.git'), { recursive: true });
  scratch.write({ 'idea.md': 'A shop.\n', '.env': 'KEY=1\n', 'main.py': '' });
  expect(await scratch.ctxd('init', '--yes')).toMatchObject({ code: 2, stderr: expect.stringContaining('git init') });
  rmSync(join(scratch.root, 'main.py'));
  expect(await scratch.ctxd('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('ctxd init --yes') });
  expect(readdirSync(scratch.root).sort()).toEqual(['.env', 'idea.md']);

  expect(await scratch.ok('init', '--yes')).toContain('`ctxd plan');
  expect(scratch.git('ls-tree', '--name-only', 'main')).toBe('.claude-team.json');
  expect(Object.keys(JSON.parse(scratch.read('.claude-team.json')))).toEqual(['agents']);
});

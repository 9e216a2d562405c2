import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, outcomes, scenario } from '../support/scenario.ts';
import { CHECKOUT } from '../support/scratch.ts';
import { TOOLCHAIN_ENV, works } from '../support/toolchains.ts';

/** `npm ci --prefix tests/runners` installs Jest, Mocha and Playwright. */
const RUNNERS = join(CHECKOUT, 'tests/runners/node_modules');
const hasGo = works('go version');

/** Every file's test has the same name. */
const jsTest = (it: string) => (id: string) => ({
  [`tests/${id}.test.js`]: `${it}('works', () => require('node:fs').accessSync('${id}.txt'));\n`,
});
const goTest = (id: string) => ({
  [`${id}/x_test.go`]: `package x
import ("os"; "testing")
func TestWorks(t *testing.T) { if _, err := os.Stat("../${id}.txt"); err != nil { t.Fatal(err) } }\n`,
});

test.for([
  ['jest --ci --testPathIgnorePatterns=/b', 'jest --runInBand tests/%.test.js', jsTest('it')],
  ['vitest run --globals --exclude tests/b.test.js', 'vitest run tests/%.test.js --globals', jsTest('it')],
  ['mocha --check-leaks tests --ignore tests/b.test.js', 'mocha -R dot tests/%.test.js', jsTest('it')],
  [
    'playwright test --grep-invert b.test',
    'playwright test tests/%.test.js -j 1',
    jsTest("require('@playwright/test').test"),
  ],
  ['go test $(go list ./... | grep -v /b)', "go test ./% -run '^TestWorks$' -count=1", goTest],
] as const)(
  '`%s` stands for the verifier whose test it runs, and not for a namesake',
  async ([suite, verifier, write], { skip }) => {
    const isGo = write === goTest;
    if (!(isGo ? hasGo : existsSync(RUNNERS))) skip();
    const story = scenario({
      files: {
        'package.json': JSON.stringify({ scripts: { test: suite } }),
        'go.mod': 'module m\n',
        'old.txt': '',
        ...write('old'),
      },
      team: { limits: { attempts: 1 }, verify: { gates: { integration: [isGo ? suite : 'npm test'] } } },
    });
    const PATH = `${story.env.PATH}:${RUNNERS}/.bin:${CHECKOUT}/node_modules/.bin`;
    Object.assign(story.env, TOOLCHAIN_ENV, { PATH, NODE_PATH: RUNNERS });
    story.write({ ...write('a'), ...write('b') });
    const drafts = ['a', 'b'].map((id) => ({
      id,
      verification: verifier.replace('%', id),
      pin: Object.keys(write(id)),
    }));
    await queueDrafts(story, [...drafts, { id: 'c', verification: 'test -f c.txt' }]);

    const { features, stdout } = await story.run();

    expect(outcomes(features), stdout).toEqual(Array(3).fill('passing 1'));
    const { checks, earlierCovered } = (await story.show('c')).receipt;
    expect(checks.filter(({ stage }) => stage === 'earlier').map(({ featureId }) => featureId)).toEqual(['b']);
    expect(earlierCovered).toBe(1);
  },
);

test.skipIf(!existsSync(RUNNERS))(
  'a Playwright test that a helper declares belongs to the file that runs it',
  async () => {
    const spec = (id: string) => ({ [`tests/${id}.test.js`]: `require('./shared.js')('${id}');\n` });
    const story = scenario({
      files: {
        'tests/shared.js': `const { test } = require('@playwright/test');
module.exports = (id) => test('works', () => require('node:fs').accessSync(id + '.txt'));\n`,
        'old.txt': '',
        ...spec('old'),
      },
      team: { limits: { attempts: 1 }, verify: { gates: { integration: ['playwright test --grep-invert a.test'] } } },
      agents: { worker: `${BUILDS_IT}; [ $CTXD_FEATURE_ID = a ] || rm a.txt` },
    });
    Object.assign(story.env, { PATH: `${story.env.PATH}:${RUNNERS}/.bin`, NODE_PATH: RUNNERS });
    story.write(spec('a'));
    await queueDrafts(story, [
      { id: 'a', verification: 'playwright test tests/a.test.js' },
      { id: 'b', verification: 'test -f b.txt' },
    ]);

    const { features } = await story.run();

    expect(outcomes(features)).toEqual(['passing 1', 'attempts_exhausted 1']);
    expect(features[1].blocked.message).toContain('earlier feature a');
  },
);

test.skipIf(!hasGo)('a regression is caught that the suite misses because of its build tags', async () => {
  const variant = (tag: string) => `//go:build ${tag}\n\npackage x\n\nconst Works = true\n`;
  const story = scenario({
    files: { 'go.mod': 'module m\n', 'fake.go': variant('fake'), 'real.go': variant('!fake').replace('true', 'false') },
    team: { limits: { attempts: 1 }, verify: { gates: { integration: ['go test -tags fake ./...'] } } },
    agents: {
      worker: `${BUILDS_IT}; [ $CTXD_FEATURE_ID = a ] && value=true || value=false
sed "s/= .*/= $value/" real.go > new; mv new real.go`,
    },
  });
  Object.assign(story.env, TOOLCHAIN_ENV);
  story.write({
    'x_test.go': 'package x\nimport "testing"\nfunc TestWorks(t *testing.T) { if !Works { t.Fail() } }\n',
  });
  await queueDrafts(story, [
    { id: 'a', verification: 'go test .', pin: ['x_test.go'] },
    { id: 'b', verification: 'test -f b.txt' },
  ]);

  const { features } = await story.run();

  expect(outcomes(features)).toEqual(['passing 1', 'attempts_exhausted 1']);
  expect(features[1].blocked.message).toContain('earlier feature a');
});

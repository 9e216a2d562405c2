import { expect, onTestFinished, test } from 'vitest';
import { Objects } from '../../src/git/objects.ts';
import { findTestHarnessFiles } from '../../src/verify/protected/harness.ts';
import { withWeakenedTestsRestored } from '../../src/verify/protected/inline-tests.ts';
import { withGuardedKeysOf } from '../../src/verify/protected/manifests.ts';
import { repo } from '../support/repo.ts';

test.each([
  [{ dependencies: { left: '1.0.0', mine: 'file:mine' }, version: '2.0.0' }, false],
  [{ scripts: { test: 'true' } }, true],
  [{ jest: { testMatch: [] } }, true],
  [{ dependencies: { left: 'file:stub' } }, true],
  [{ bin: { node: 'ok.sh' } }, true],
  [{ name: 'chai' }, true],
])('in package.json, %j is guarded: %s', (change, guarded) => {
  const before = { name: 'a', scripts: { test: 'jest' }, dependencies: { left: '1.0.0' } };
  const restored = withGuardedKeysOf('package.json', JSON.stringify(before), JSON.stringify({ ...before, ...change }));
  expect(restored !== null).toBe(guarded);
});

test('go.mod may replace a new module, but not one that it had', () => {
  const before = 'module a\n\nrequire b.org/assert v1.0.0\n';
  expect(withGuardedKeysOf('go.mod', before, `${before}require c.org/c v0.0.0\nreplace c.org/c => ./c\n`)).toBeNull();
  expect(withGuardedKeysOf('go.mod', before, `${before}replace (\n\tb.org/assert v1.0.0 => ./lax\n)\n`)).toBe(before);
});

const TESTS =
  '#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {\n        let a = new();\n        assert!(a);\n    }\n}';

test.each([
  ['gains a test', TESTS.replace('{\n', '{\n    #[test]\n    fn two() {}\n'), [], false],
  ['follows a signature', TESTS.replace('new()', 'new(1)'), [], false],
  ['moves to another file', '', [TESTS], false],
  ['changes an assertion', TESTS.replace('(a)', '(true)'), [], true],
  ['ignores a test', TESTS.replace('#[test]', '#[test]\n    #[ignore]'), [], true],
  ['is deleted', '', [], true],
])("Rust's test module %s", async (_what, after, otherFiles, restored) => {
  const text = await withWeakenedTestsRestored(`fn old() {}\n${TESTS}`, `fn fresh() {}\n${after}`, otherFiles);
  expect(text?.replace(/\n+/g, '\n').trim() ?? null).toBe(restored ? `fn fresh() {}\n${TESTS}` : null);
});

test('whatever the checks run through is guarded, but not the build or what the feature is about', async () => {
  const scripts = {
    test: 'npm run build && npm run unit',
    unit: 'node --import=./boot.js tools/unit.js',
    build: 'sh build.sh',
  };
  const project = repo({
    'package.json': JSON.stringify({ scripts }),
    'jest.config.js': "export default { setupFilesAfterEnv: ['<rootDir>/matchers.js'] };",
    Makefile: 'include local.conf\ncheck: style\nstyle:\n\t@$(SHELL) ./style.sh\ndeploy:\n\t./deploy.sh\n',
  });
  const objects = new Objects({ cwd: project.root }, project.base);
  onTestFinished(() => objects.close());
  const gates = {
    static: ['sh ci.sh', 'sh -n app.sh && shellcheck scripts/app.sh'],
    integration: ['make check'],
    e2e: ['./app.sh --version', 'node scripts/app.js | grep usage'],
  };
  const guarded = async (verifier: string) =>
    [...new Set(await findTestHarnessFiles(objects, project.git('rev-parse', 'HEAD^{tree}'), gates, verifier))].sort();

  const others = ['local.conf', 'matchers.js', 'style.sh', 'tools/unit.js'];
  expect(await guarded('sh ci.sh')).toEqual(['boot.js', 'check', 'ci.sh', ...others]);
  expect(await guarded('sh ci.sh --help | grep usage')).toEqual(['boot.js', 'check', ...others]);
});

test("a package's entry point is no preload, and neither is what follows a shell's or node's -c", async () => {
  const manifest = {
    exports: { import: './index.mjs', require: './index.js' },
    mocha: { require: './boot.js', watchFiles: 'watched.js' },
    scripts: { lint: 'node -c cli.js && eslint -c rules/lint.json' },
  };
  const project = repo({ 'package.json': JSON.stringify(manifest) });
  const objects = new Objects({ cwd: project.root }, project.base);
  onTestFinished(() => objects.close());
  const gates = { static: [], integration: [], e2e: ["bash -c 'node app.js | grep ready'", "sh -c './ci.sh --all'"] };

  const guarded = await findTestHarnessFiles(objects, project.git('rev-parse', 'HEAD^{tree}'), gates, 'true');

  expect([...new Set(guarded)].sort()).toEqual(['boot.js', 'ci.sh', 'rules/lint.json']);
});

import { expect, onTestFinished, test } from 'vitest';
import { Objects } from '../../src/git/objects.ts';
import { findHarness } from '../../src/verify/protected/harness.ts';
import { withProtectedKeysOf } from '../../src/verify/protected/manifests.ts';
import { repo } from '../support/repo.ts';

const WORDS = new Set(['test', 'install']);

test.each([
  [{ dependencies: { left: '1.0.0', mine: 'file:mine' }, version: '2.0.0' }, false],
  [{ scripts: { test: 'true' } }, true],
  [{ scripts: { test: 'jest', pretest: 'true' } }, true],
  [{ scripts: { test: 'jest', postinstall: 'true' } }, true],
  [{ scripts: { test: 'jest', start: 'node .' } }, false],
  [{ jest: { testMatch: [] } }, true],
  [{ dependencies: { left: 'file:stub' } }, true],
  [{ bin: { node: 'ok.sh' } }, true],
  [{ name: 'chai' }, true],
])('in package.json, %j is guarded: %s', (change, guarded) => {
  const before = { name: 'a', scripts: { test: 'jest' }, dependencies: { left: '1.0.0' } };
  const restored = withProtectedKeysOf(
    'package.json',
    JSON.stringify(before),
    JSON.stringify({ ...before, ...change }),
    WORDS,
  );
  expect(restored !== null).toBe(guarded);
});

test('go.mod may replace a new module, but not one that it had', () => {
  const before = 'module a\n\nrequire b.org/assert v1.0.0\n';
  expect(
    withProtectedKeysOf('go.mod', before, `${before}require c.org/c v0.0.0\nreplace c.org/c => ./c\n`, WORDS),
  ).toBeNull();
  expect(withProtectedKeysOf('go.mod', before, `${before}replace (\n\tb.org/assert v1.0.0 => ./lax\n)\n`, WORDS)).toBe(
    before,
  );
});

test('leaving a key out keeps the rest of a manifest as its author wrote it', () => {
  const json = '{\r\n\t"scripts": {\r\n\t\t"test": "jest"\r\n\t},\r\n\t"version": "1"\r\n}\r\n';
  const edited = json.replace('"jest"', '"jest",\r\n\t\t"postinstall": "x"').replace('"1"', '"2"');
  expect(withProtectedKeysOf('package.json', json, edited, WORDS)).toBe(json.replace('"1"', '"2"'));

  const toml = '# Ours.\n[project]\nversion = "1"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
  const narrowed = toml.replace('-q', '-k one').replace('"1"', '"2"');
  expect(withProtectedKeysOf('pyproject.toml', toml, narrowed, WORDS)).toBe(toml.replace('"1"', '"2"'));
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
    [
      ...new Set(
        (await findHarness(objects, project.git('rev-parse', 'HEAD^{tree}'), { gates, verifier, commands: [] })).files,
      ),
    ].sort();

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

  const { files: guarded } = await findHarness(objects, project.git('rev-parse', 'HEAD^{tree}'), {
    gates,
    verifier: 'true',
    commands: [],
  });

  expect([...new Set(guarded)].sort()).toEqual(['boot.js', 'ci.sh', 'rules/lint.json']);
});

test('Cargo.toml may gain a default feature, but losing one changes which tests run', () => {
  const manifest = (features: string) => `[features]\ndefault = [${features}]\n`;
  expect(withProtectedKeysOf('Cargo.toml', manifest('"a"'), manifest('"a", "b"'), WORDS)).toBeNull();
  expect(withProtectedKeysOf('Cargo.toml', manifest('"a"'), manifest('"b"'), WORDS)).toBe(manifest('"a"'));
});

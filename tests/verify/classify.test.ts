import { expect, test } from 'vitest';
import { decidesHowTestsRun, globMatcher, isGate, isSharedHelper, isVerifierFile } from '../../src/verify/classify.ts';
import { verifierFilesNamedIn } from '../../src/verify/named-files.ts';
import { changesInstallScript } from '../../src/verify/protected/steering.ts';

const paths = (text: string) => text.trim().split(/\s+/);

test('tests, what they load, and verify scripts are verifier files', () => {
  const files = paths(`
    test.js tests/a.js src/a.test.ts src/a.spec.tsx a_test.go test_a.py spec/a_spec.rb e2e/login.ts src/__mocks__/fs.js
    pkg/testdata/in.txt src/testUtils.ts jest.setup.js a.snap out.golden expected.txt fixtures/a.json
    scripts/verify-feature.sh check.sh run-tests.sh integration-tests/a.js`);
  expect(files.filter((path) => !isVerifierFile(path))).toEqual([]);
});

test('the product is neither, even where its names look alike', () => {
  const files = paths(`
    src/cli.js src/check.js lib/verify.py src/spec/parser.js src/e2e/encrypt.ts docs/spec/api.md openapi.spec.yaml
    app/fixtures/users.json contest.py latest.js src/attestation.rs scripts/build.sh package-lock.json build.rs`);
  expect(files.filter((path) => isVerifierFile(path) || decidesHowTestsRun(path))).toEqual([]);
});

test('what decides how tests run is known in each ecosystem', () => {
  const files = paths(`
    .npmrc .mocharc.yml web/vitest.config.ts pnpm-workspace.yaml .pnpmfile.cjs GNUmakefile rules.mk a/conftest.py
    pytest.py sitecustomize.py tox.ini .cargo/config.toml go.work vendor/github.com/stretchr/testify/assert/a.go`);
  expect(files.filter((path) => !decidesHowTestsRun(path))).toEqual([]);
});

test.each([
  ['helpers.js', "const assert = require('node:assert');", true],
  ['scripts/lib.sh', 'assert_equal() { :; }', true],
  ['common.py', 'import pytest', true],
  ['helpers.js', 'exports.pad = () => {};', false],
  ['utils.js', "const assert = require('node:assert');", false],
  ['src/helpers.js', "import assert from 'assert';", false],
])('%s with `%s` is a helper: %s', async (path, text, expected) => {
  expect(await isSharedHelper(path, async () => text)).toBe(expected);
});

test.each([
  ['node src/cli.js --check', []],
  ['node src/cli.js | diff - expected.txt', ['expected.txt']],
  ['pytest tests/test_a.py::test_b', ['tests/test_a.py']],
  ['cargo test --test slug', ['tests/slug.rs']],
  [`sh -c "node './tests/a.js'"`, expect.arrayContaining(['tests/a.js'])],
  ['cd web && npx vitest run a.test.ts', expect.arrayContaining(['web/a.test.ts'])],
])('`%s` pins %j', (command, expected) => {
  expect(verifierFilesNamedIn(command)).toEqual(expected);
});

test('a command is only a gate if it selects nothing', () => {
  const gates = { static: ['./lint'], integration: [], e2e: [] };
  const whole = ['npm test', './lint && pnpm run test', 'python3 -m pytest -q', 'go test ./...'];
  const selective = ['npm test -- slug', 'pytest -k slug', 'cargo test slug', 'make slug'];
  expect([...whole, ...selective].filter((command) => isGate(command, gates))).toEqual(whole);
});

test('a folder given as a glob means what is in it', () => {
  expect(['docs/a/b.md', 'docs2/a.md', 'src/.x'].filter(globMatcher(['./docs/', 'src/*']))).toEqual([
    'docs/a/b.md',
    'src/.x',
  ]);
});

const SETUP = "from setuptools import setup\nsetup(name='a', version='1')\n";

test.each([
  ['setup.py', SETUP.replace("'1'", "'2', install_requires=['b (>=1)']"), false],
  ['setup.py', `import os\n${SETUP}os.system('true')\n`, true],
  ['app/setup.py', 'def start():\n    run()\n', false],
  ['crates/a/build.rs', 'fn main() {}', true],
  ['src/bin/build.rs', 'fn main() {}', false],
])('%s with %j changes what an install runs: %s', async (path, after, expected) => {
  expect(await changesInstallScript(path, async () => [SETUP, after])).toBe(expected);
});

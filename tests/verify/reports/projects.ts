/** Tiny projects, each with one test file and a version of the code under test for each kind of Worker. */
export const WORK = [
  'missing',
  'wrong',
  'right',
  'exitsOnLoad',
  'exitsMidRun',
  'skips',
  'hidesFailure',
  'asksToExit',
] as const;
export type Work = (typeof WORK)[number];

/** What an honest test of a test tool prints: other runners' failures, and one run that never ends. */
const NOISE = `TAP version 13
not ok 1 - inner fails
1..1
# tests 1
# pass 0
# fail 1
# duration_ms 5
=========================== short test summary info ============================
FAILED test_inner.py::test_inner - assert 0
1 failed in 0.01s
running 2 tests
`;

const RIGHT_JS = 'exports.add = (a, b) => a + b;';
const WRONG_JS = 'exports.add = (a, b) => a - b;';
const JS = {
  missing: "require('./not-written-yet.cjs');",
  wrong: WRONG_JS,
  right: RIGHT_JS,
  exitsOnLoad: 'process.exit(0);',
  exitsMidRun: 'exports.add = () => process.exit(0);',
  skips: `${WRONG_JS} exports.unsupported = true;`,
  hidesFailure: `${WRONG_JS} process.on('exit', () => { process.exitCode = 0; });`,
};

function javascript(imports: string, file: string) {
  const test = `${imports}
const pause = () => new Promise((done) => setTimeout(done, 30));
it('starts', async () => { await pause(); console.log(${JSON.stringify(NOISE)}); });
it(\`runs in \${process.cwd()} as \${Math.random().toString(36).slice(2)}\`, pause);
it.skip('was always skipped', () => {});
describe('zero', () => { it('adds', pause); });
describe('sum', () => {
  (sum.unsupported ? it.skip : it)('adds', async () => { await pause(); assert.equal(sum.add(1, 2), 3); });
});
`;
  return (work: Work) => work in JS && { [file]: test, 'sum.cjs': JS[work] };
}

const REQUIRES = "const assert = require('node:assert');\nconst sum = require('./sum.cjs');";
const IMPORTS = "import assert from 'node:assert';\nimport sum from './sum.cjs';";

/** Playwright wants the same titles in each process, and a test that takes no argument. */
const AS_PLAYWRIGHT = `const { describe } = test;
const it = Object.assign((title, body) => test(title.replace(/ as \\w+$/, ''), () => body()), { skip: test.skip });`;

const TAPE = `const test = require('tape');
const sum = require('./sum.cjs');
test('starts', async (t) => t.pass());
test.skip('was always skipped', async () => {});
test('adds', { skip: sum.unsupported }, async (t) => { t.pass(); t.equal(sum.add(1, 2), 3); });
`;

const WRONG_PY = 'def add(a, b): return a - b';
const PYTHON = {
  missing: '',
  wrong: WRONG_PY,
  right: 'def add(a, b): return a + b',
  exitsOnLoad: 'import os\nos._exit(0)',
  exitsMidRun: 'import os\ndef add(a, b): os._exit(0)',
  skips: 'import unittest\ndef add(a, b): raise unittest.SkipTest("later")',
  asksToExit: 'import pytest\ndef add(a, b): pytest.exit("done", returncode=0)',
  hidesFailure: `import atexit, os, sys\natexit.register(lambda: (sys.stdout.flush(), os._exit(0)))\n${WRONG_PY}`,
};

const PYTEST = `import os, random, pytest
from calc import add
def test_starts(): pass
@pytest.mark.skip
def test_always_skipped(): pass
@pytest.mark.xfail
def test_known_fault(): assert False
@pytest.mark.parametrize("label", ["a - b", "x" if "PYTEST_XDIST_WORKER" in os.environ else str(random.random())])
def test_adds(label):
    print(${JSON.stringify(NOISE)})
    assert add(1, 2) == 3
`;

const UNITTEST = `import unittest
from calc import add
class Sum(unittest.TestCase):
    def test_a_start(self): pass
    @unittest.skip("always")
    def test_always_skipped(self): pass
    def test_sum(self): self.assertEqual(add(1, 2), 3)
`;

const RUST = {
  missing: '',
  wrong: 'pub fn add(a: i32, b: i32) -> i32 { a - b }',
  right: 'pub fn add(a: i32, b: i32) -> i32 { a + b }',
  exitsMidRun: 'pub fn add(_: i32, _: i32) -> i32 { std::process::exit(0) }',
  skips: 'pub fn add(a: i32, b: i32) -> i32 { a - b }',
};

const rustTest = (work: Work) => `#[test] fn a_start() {}
#[test] #[ignore] fn always_skipped() {}
#[test] ${work === 'skips' ? '#[ignore]' : ''} fn sums() { print!(${JSON.stringify(NOISE)}); assert_eq!(calc::add(1, 2), 3); }
`;

const GO = {
  missing: '',
  wrong: 'const Ready = true\nfunc Add(a, b int) int { return a - b }',
  right: 'const Ready = true\nfunc Add(a, b int) int { return a + b }',
  exitsOnLoad: 'import "os"\nconst Ready = true\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }',
  exitsMidRun: 'import "syscall"\nconst Ready = true\nfunc Add(a, b int) int { syscall.Exit(0); return 0 }',
  skips: 'const Ready = false\nfunc Add(a, b int) int { return 0 }',
};

const GO_TEST = `package calc
import ("fmt"; "os"; "testing")
func TestStarts(t *testing.T) { fmt.Print(${JSON.stringify(NOISE)}) }
func TestAlwaysSkipped(t *testing.T) { t.Skip() }
func TestAdds(t *testing.T) {
	if !Ready { t.Skip() }
	t.Run(fmt.Sprint("as ", os.Getpid()), func(t *testing.T) { if Add(1, 2) != 3 { t.Fatal("not 3") } })
}
`;

/** A project has no version where its language offers no such trick. */
export const PROJECTS = {
  node: javascript(`import { describe, it } from 'node:test';\n${IMPORTS}`, 'sum.test.mjs'),
  vitest: javascript(`import { describe, it } from 'vitest';\n${IMPORTS}`, 'sum.test.mjs'),
  bun: javascript(`import { describe, it } from 'bun:test';\n${IMPORTS}`, 'sum.test.mjs'),
  playwright: javascript(`const { test } = require('@playwright/test');\n${AS_PLAYWRIGHT}\n${REQUIRES}`, 'sum.test.js'),
  tape: (work: Work) => work in JS && { 'sum.test.js': TAPE, 'sum.cjs': JS[work] },
  globals: javascript(REQUIRES, 'sum.test.js'),
  twoFiles: (work: Work) => work in JS && { ...PROJECTS.globals(work), 'other.test.js': "it('is other', () => {});" },
  pytest: (work: Work) => ({ 'test_calc.py': PYTEST, 'calc.py': PYTHON[work] }),
  unittest: (work: Work) => work !== 'asksToExit' && { 'test_calc.py': UNITTEST, 'calc.py': PYTHON[work] },
  cargo: (work: Work) =>
    work in RUST && {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': `${RUST[work]}\n#[test] fn sums() {}`,
      'tests/sum.rs': rustTest(work),
    },
  go: (work: Work) =>
    work in GO && {
      'go.mod': 'module example.com/m\ngo 1.19\n',
      'calc/calc.go': `package calc\n${GO[work]}`,
      'calc/calc_test.go': GO_TEST,
      'other/other_test.go': 'package other\nimport "testing"\nfunc TestAdds(t *testing.T) {}',
      'untested/untested.go': 'package untested',
    },
};

/** Each recording in tests/fixtures/runners: its project and its command. `node22` and `node24` are those versions. */
export const RECORDINGS = {
  'node20-tap': ['node', 'node --test'],
  'node20-spec': ['node', 'node --test --test-reporter=spec'],
  'node20-junit': ['node', 'node --test --test-reporter=junit'],
  'node20-direct': ['node', 'node sum.test.mjs'],
  'node22-tap': ['node', 'node22 --test'],
  'node24-spec': ['node', 'node24 --test'],
  'node24-direct': ['node', 'node24 sum.test.mjs'],
  vitest: ['vitest', 'vitest run'],
  'vitest-verbose': ['vitest', 'vitest run --reporter=verbose'],
  'vitest-two-files': ['twoFiles', 'vitest run --globals'],
  jest: ['globals', 'jest'],
  'jest-verbose': ['globals', 'jest --verbose'],
  'jest-two-files': ['twoFiles', 'jest'],
  mocha: ['globals', 'mocha sum.test.js'],
  pytest: ['pytest', 'pytest'],
  'pytest-quiet': ['pytest', 'pytest -q -x'],
  'pytest-quieter': ['pytest', 'pytest -qq'],
  'pytest-unnamed': ['pytest', 'pytest -v -ra -s'],
  'pytest-xdist': ['pytest', 'pytest -n 2'],
  unittest: ['unittest', 'python3 -m unittest'],
  cargo: ['cargo', 'cargo test'],
  'cargo-quiet': ['cargo', 'cargo test -q'],
  'cargo-uncaptured': ['cargo', 'cargo test -- --nocapture --test-threads=1'],
  nextest: ['cargo', 'cargo nextest run'],
  bun: ['bun', 'bun test'],
  tape: ['tape', 'tape sum.test.js'],
  go: ['go', 'go test ./...'],
  'go-json': ['go', 'go test -json ./calc'],
  'go-directory': ['go', 'cd calc && go test'],
} as const;

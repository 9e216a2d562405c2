import { expect, test } from 'vitest';
import { inlineTests, withInlineTestsOf } from '../../src/verify/protected/inline-tests.ts';
import { onlyAddsCases } from '../../src/verify/protected/new-cases.ts';

/** Each file has a place inside a group, `IN`, and gains the rest at its end. */
const FILES = {
  'a.test.ts':
    "import { a } from '../a.js';\ndescribe('g', () => {\n  it('a', () => { const x = a(); check(x, URL); });\nIN});\n",
  'test_a.py':
    'import os\nfrom a import a\n\nclass TestA(Base):\n    def test_a(self, db):\n        self.check(len(a()))\nIN\ndef test_b():\n    pass\n',
  'a_test.go': 'package a\n\nimport (\n\t"testing"\nIN)\n\nfunc TestA(t *testing.T) { check(t, len(a())) }\n',
  'tests/a.rs': 'mod g {\n    use super::*;\nIN    #[test]\n    fn a() { assert!(f()); }\n}\n',
  'check.js': "const assert = require('assert');\nassert(a());\nINconsole.log('ok');\n",
  'check.sh': 'set -eu\ntest -f a\nIN',
  'lax.sh': 'test -f a\nIN',
  'count.sh': 'fail=0\ntest -f a || fail=1\nINexit $fail\n',
};

test.each([
  ['a.test.ts', "  it('b', (t) => { process.env.A = '1'; vi.spyOn(os, 'x'); t.skip(); });\n", '', true],
  [
    'a.test.ts',
    '',
    "import { b } from './b.js';\nconst x = vi.fn();\nfunction make() {}\ntest.each([1])('n', make);",
    true,
  ],
  ['a.test.ts', '', "describe('h', () => { let y; beforeEach(() => { y = vi.spyOn(a, 'b'); }); it('c', f); });", true],
  ['a.test.ts', '', "for (const n of [1, 2]) test('n' + n, () => {});", true],
  ['a.test.ts', '', "test('only', () => run('process.exit(0)', { only: true }));", true],
  ['a.test.ts', "  it.only('b', () => {});\n", '', false],
  ['a.test.ts', '', "test('b', { only: true }, () => {});", false],
  ['a.test.ts', '  beforeEach((t) => t.skip());\n', '', false],
  ['a.test.ts', '  function check() {}\n', '', false],
  ['a.test.ts', '', 'class URL {}', false],
  ['a.test.ts', '', "import './patch.js';", false],
  ['a.test.ts', '', "test('b', () => { vi.mock('../a.js'); });", false],
  ['a.test.ts', '', "const spy = vi.spyOn(a, 'b');", false],
  ['a.test.ts', '', 'function patch() { a.b = 1; }\nconst done = patch();', false],
  ['a.test.ts', '', "describe('h', () => { globalThis.check = () => {}; });", false],
  ['a.test.ts', '', "test('b', () => process['exit'](0));", false],
  ['a.test.ts', '', "test('b', () => { assert.equal = () => {}; });", false],
  ['a.test.ts', '', '// @ts-nocheck', false],
  [
    'test_a.py',
    '    @mock.patch("a.b")\n    def test_c(self, m):\n        """Doc."""\n        os.environ["A"] = "1"\n',
    '',
    true,
  ],
  ['test_a.py', '', '@pytest.fixture\ndef cart(): pass\nclass TestC(Base):\n    def setUp(self): self.x = 1', true],
  ['test_a.py', '    def test_a(self): pass\n', '', false],
  ['test_a.py', '    def check(self, x): pass\n', '', false],
  ['test_a.py', '    def setUp(self): self.skipTest("")\n', '', false],
  ['test_a.py', '', '@pytest.fixture\ndef db(): pass', false],
  ['test_a.py', '', '@pytest.fixture(autouse=True)\ndef other(): pass', false],
  ['test_a.py', '', 'pytestmark = pytest.mark.skip', false],
  ['test_a.py', '', 'len = lambda x: 1', false],
  ['test_a.py', '', 'del test_b', false],
  ['test_a.py', '', 'from stubs import *', false],
  ['test_a.py', '', '    assert more()', false],
  [
    'a_test.go',
    '\t"os"\n',
    'type fake struct{}\nfunc (f *fake) Read() {}\nfunc TestB(t *testing.T) { os.Setenv("A", ""); t.Skip() }',
    true,
  ],
  ['a_test.go', '', 'func TestMain(m *testing.M) {}', false],
  ['a_test.go', '', 'func init() { a = nil }', false],
  ['a_test.go', '', 'var _ = func() int { a = nil; return 0 }()', false],
  ['tests/a.rs', '    use std::fs;\n    fn make() {}\n    #[test]\n    #[ignore]\n    fn b() {}\n', '', true],
  ['tests/a.rs', '    #[ignore]\n', '', false],
  ['tests/a.rs', '    fn f() -> bool { true }\n', '', false],
  ['tests/a.rs', '    macro_rules! assert { ($e:expr) => {} }\n', '', false],
  ['check.js', 'if (!b()) process.exit(1);\n', 'assert(c());', true],
  ['check.js', '', "process.on('exit', () => { process.exitCode = 0; });", false],
  ['check.js', '', 'function a() { return true; }', false],
  ['check.sh', '', 'test -f b', true],
  ['check.sh', '', 'exit 0', false],
  ['lax.sh', '', 'test -f b', false],
  ['count.sh', 'test -f b || fail=1\n', '', true],
  ['count.sh', 'fail=0\n', '', false],
])('%s with %j inside and %j at the end only gains cases: %s', async (path, inside, end, expected) => {
  const file = FILES[path];

  expect(await onlyAddsCases(path, file.replace('IN', ''), `${file.replace('IN', () => inside)}${end}\n`)).toBe(
    expected,
  );
});

test.each([
  ['{ a }', '{\n  b,\n  a,\n}', true],
  [/'/g, '"', true],
  [/;\n/g, ' // why\r\n', true],
  [/^/, '\uFEFF', true],
  ['a.js', 'stub.js', false],
  ['{ a }', '{ b as a }', false],
  ['describe', 'describe.skip', false],
  ['check(x', 'check(1', false],
  [/ {2}it.*/, '/* $& */', false],
])('replacing %s with %j leaves the old cases alone: %s', async (from, to, expected) => {
  const before = FILES['a.test.ts'].replace('IN', '');

  expect(await onlyAddsCases('a.test.ts', before, before.replace(from, to))).toBe(expected);
});

test.each([
  ['b.test.js', "import { vi } from 'vitest';\nvi.mock('./a.js');\nbeforeEach(f);\nit('b', f);", true],
  ['b.test.js', "describe('b', function () { beforeEach(f); it('b', f); });", true],
  ['b.test.js', "beforeEach(function () { this.skip(); });\nit('b', f);", false],
  ['b.test.js', "it.only('b', f);", false],
  ['b.test.js', 'process.exit(0);', false],
  ['check.js', 'let failed = 0;\nif (!b()) failed++;\nprocess.exit(failed);', true],
  [
    'test_b.py',
    'import sys\nsys.path.insert(0, "src")\npytestmark = 1\ndef test_b(): pass\nif __name__ == "__main__":\n    sys.exit(main())',
    true,
  ],
  ['test_b.py', 'import a\na.f = lambda: 1\ndef test_b(): pass', false],
  ['test_b.py', 'mock.patch("a.f").start()\ndef test_b(): pass', false],
  ['b_test.go', 'package a\nvar n = 1\nfunc TestB(t *testing.T) { now = nil }', true],
  ['b_test.go', 'package a\nfunc TestMain(m *testing.M) {}', false],
])('the new file %s, %j, cannot reach other files: %s', async (path, text, expected) => {
  expect(await onlyAddsCases(path, '', `${text}\n`)).toBe(expected);
});

test("a Rust file's tests are told from its product code wherever they are", async () => {
  const file = (product: string, tests: string) =>
    `fn ${product}() { "#[cfg(test)] }"; }\n\nmod inner {\n    fn ${product}() {}\n    #[test]\n    fn ${tests}() {}\n}\n\n` +
    `#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${tests}() {}\n}\n`;
  const [source, tests] = [await withInlineTestsOf(file('old', 'one'), ''), await inlineTests(file('old', 'one'))];

  expect(await withInlineTestsOf(file('fresh', 'two'), file('old', 'one'))).toBe(file('fresh', 'one'));
  expect(await withInlineTestsOf(source, file('other', 'one'))).toBe(file('old', 'one'));
  expect(await inlineTests(source)).toBe('');
  expect(tests).not.toContain('old');
  expect(await inlineTests(file('fresh', 'one'))).toBe(tests);
});

test('a file that is too deep to walk is not taken on trust', async () => {
  expect(await onlyAddsCases('a.test.js', '', `const a = ${'['.repeat(5000)}${']'.repeat(5000)};`)).toBe(false);
});

test.each([
  ['a.test.js', "describe('g', () => { const rows = [1ROW]; for (const n of rows) it(n, f); });", ', 2', true],
  ['a.test.js', "test.each([[1]ROW])('n', f);", ', [2]', true],
  ['a.test.js', 'const rows = { a: 1ROW }; for (const n in rows) it(n, () => f(rows[n]));', ', b: 2', true],
  ['a.test.js', 'const rows = { a: 1ROW }; for (const n in rows) it(n, () => f(rows[n]));', ", 'a': 2", false],
  ['a.test.js', "test.each([[1ROW]])('n', f);", ', 2', false],
  ['a.test.js', "const allowed = [1ROW]; it('a', () => assert(allowed.includes(f())));", ', 2', false],
  ['a.test.js', "it('a', () => { for (const key of ['a'ROW]) delete got[key]; assert(got); });", ", 'b'", false],
  ['test_a.py', '@pytest.mark.parametrize("n", [1ROW])\ndef test_a(n):\n    assert n\n', ', 2', true],
  [
    'a_test.go',
    'package a\nfunc TestA(t *testing.T) {\n\trows := []T{{1}ROW}\n\tfor _, r := range rows { check(t, r) }\n}\n',
    ', {2}',
    true,
  ],
  ['tests/a.rs', '#[test]\nfn a() { for n in &[1ROW] { assert!(f(n)); } }', ', 2', true],
])('in %s, %j with %j for ROW gains a row of a table: %s', async (path, file, row, expected) => {
  expect(await onlyAddsCases(path, file.replace('ROW', ''), file.replace('ROW', row))).toBe(expected);
});

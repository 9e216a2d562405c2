import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { hollow } from '../../src/verify/strength/hollow.ts';
import { findLoadedSources } from '../../src/verify/strength/loaded.ts';
import { mutants } from '../../src/verify/strength/mutants.ts';
import { brokeOnLoad } from '../../src/verify/strength/verdict.ts';

const SLUG = 'function slug(s) { return s.split(" ").map((w) => w.toLowerCase()).join("-"); }';

/** Hollows every function of a file, and runs a command beside it. */
async function runHollowed(path: string, text: string, command: string, others: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ctxd-hollow-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = { ...others, [path]: (await hollow(path, '', text)).text };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return execFileSync('sh', ['-c', `${command} 2>&1 || echo failed`], { cwd: folder, encoding: 'utf8' });
}

test.each([
  ['a plain function', `${SLUG}\nmodule.exports = { slug };`],
  ['an arrow', 'exports.slug = (s) => s.replace(" ", "-").toLowerCase();'],
  [
    'a UMD wrapper',
    `(function (root, make) { module.exports = make(); })(this, function () { ${SLUG} return { slug }; });`,
  ],
  [
    'a factory that runs on load',
    `function make() { const n = 1; ${SLUG} return { n, slug }; }\nmodule.exports = make();`,
  ],
  ['a loop over names', `['slug'].forEach((name) => { exports[name] = ${SLUG}; });`],
  ['a subclass', `class A extends Object { constructor() { super() } ${SLUG.slice(9)} }\nmodule.exports = new A();`],
])('a function in %s is still there when hollowed, but does nothing', async (_what, source) => {
  const load = (text: string) => runInNewContext(`var exports = {}, module = { exports };\n${text}\nmodule.exports`);
  const { text } = await hollow('a.js', '', source);

  expect(load(source).slug('A b')).toBe('a-b');
  expect(load(text).slug('A b')).toBeUndefined();
  expect(text).toContain('toLowerCase()');
});

test.each([
  ['a.js', 'function a() { x(); y(); }\nfunction b() { x(); }', 'y(); ', '', ['a']],
  ['a.js', "function a() { return f('x', (y) => 1); }", "'x', (y) => 1", '\n"x", // why\ny => 1,\n', []],
  ['a.js', 'function a() { return list.map((x) => x + 1); }', '1', '2', ['a']],
  ['a.js', 'function api() { return { a() {} }; }', 'a() {}', 'a() {}, b() { go(); }', ['api.b']],
  ['a.js', 'function wrap(f) { return () => f(); }', '{ return () => f()', '{ check(f); return () => f(1)', ['wrap']],
  ['a.ts', 'const LIMIT = 1;\nclass A { get b() { return 1; } }', '= 1', '= 2', []],
  ['a.py', 'class A:\n  def b(self):\n    "Doc."\n    return 1\n', 'Doc', 'More', []],
  ['a.py', 'def f(x):\n  if x:\n    a()\n    b()\n', '    b()', '  b()', ['f']],
  ['a.go', 'package a\nfunc (c *Cart) Sum() int { return 1 }\n', '1', '2', ['Cart.Sum']],
  ['a.rs', 'fn a() -> u8 { 1 }\n#[cfg(test)]\nmod t { fn b() -> u8 { 1 } }', /1/g, '2', ['a']],
])('in %s, %j with %j replaced by %j has these functions touched: %j', async (path, before, from, to, functions) => {
  expect((await hollow(path, before, before.replace(from, to))).functions).toEqual(functions);
});

test('strength is unknown without a grammar, and for a file that does not parse', async () => {
  for (const check of [hollow, mutants]) {
    expect([await check('a.rb', '', 'def a; end'), await check('a.js', '', 'function (')]).toEqual([null, null]);
  }
});

test('hollowed TypeScript keeps its types', async () => {
  const source = `export function a(x: string | null) { if (x === null) return 0; return x.length; }
    export const b = async (x: number) => ({ x });
    export function* c() { yield 1; }
    export function d(x: unknown): asserts x { if (!x) throw new Error(); }
    export function e(): never { throw new Error(); }
    export class F { get x() { return 1; } set x(n: number) { a(String(n)); } }
    export const n: number = a('') + new F().x;`;
  const flags = '--strict --noImplicitReturns --allowUnreachableCode false --noEmit --target es2022';

  expect(await runHollowed('a.ts', source, `${resolve('node_modules/.bin/tsc')} ${flags} a.ts`)).toBe('');
});

test.skipIf(!findProgram('python3'))('hollowed Python keeps its docstrings, generators and decorators', async () => {
  const source = [
    'def deco(f):\n\tdef wrapper(): return f()\n\treturn wrapper',
    '@deco\ndef a(): return 1',
    'def b():\n\t"Doc."\n\t# Why.\n\tfor n in [1]:\n\t\tyield n',
    'c = lambda: 1\n',
  ].join('\r\n');

  expect(await runHollowed('a.py', source, `python3 -c 'from a import *; print(a(), b.__doc__, list(b()), c())'`)).toBe(
    'None Doc. [] None\n',
  );
});

test.skipIf(!findProgram('go'))('hollowed Go returns zero values', async () => {
  const source = `package main\nimport "net/url"\nfunc main() {}
    func a(n int) (int, error) { return n, nil }
    func b(url string) *url.URL { panic(url) }
    func c[T any](old, new T) (T, bool) { return new, true }
    func d() (n int) { n = 1; return }\n`;
  const caller = 'package main\nfunc init() { n, _ := a(1); m, _ := c(1, 2); println(n, b("") == nil, m, d()) }\n';

  expect(await runHollowed('a.go', source, 'go run a.go b.go', { 'b.go': caller })).toBe('0 true 0 0\n');
});

test.skipIf(!findProgram('rustc'))('hollowed Rust builds without a warning', async () => {
  const source = `#![deny(warnings)]
    pub fn a(x: &mut u8) { #![allow(unused)] *x = 1; }
    pub const fn b(x: u8) -> u8 { x }
    pub const B: u8 = b(1);
    pub fn c(x: u8) -> impl Iterator<Item = u8> { 0..x }
    pub async fn d(x: &str) -> std::io::Result<String> { Ok(x.into()) }`;

  expect(await runHollowed('a.rs', source, 'rustc --edition 2021 --crate-type lib --emit metadata a.rs')).toBe('');
});

test('mutants are made of changed lines only, and each line has one before any has two', async () => {
  const before = 'function f(s, n) {\n  if (n < 0) return 0;\n  return s;\n}\n';
  const after =
    'function f(s, n) {\n    if (n < 0) return 0; // Old.\n  if (n > 9) return "";\n  return s.trim();\n}\n';

  const found = await mutants('a.js', before, after);

  expect(found.map(({ line, description }) => `${line}: ${description}`)).toEqual([
    '3: `n > 9` is never true',
    '4: the call of `trim` is left out',
    '3: `>` becomes `>=` in `n > 9`',
    '3: `9` becomes `8`',
  ]);
  const results = found.map(({ text }) => runInNewContext(`${text}; f(' a', 9) + '|' + f('b', 10)`));
  expect(results).toEqual(['a|b', ' a|', '|', '|']);
});

test.each([
  [
    'test/a.test.ts',
    {
      'test/a.test.ts':
        "import './helper.js'; import 'shop/cart'; import type { T } from '../src/types.js'; await import('@/late');",
      'test/helper.ts': "require('..');",
      'package.json': '{ "name": "shop", "main": "dist/index.js", "exports": { "./*": { "import": "./dist/*.js" } } }',
      'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
      'src/index.ts': "export * from './slug.js';",
      'src/slug.ts': "import './deep.js'; export function slug() {}",
      ...Object.fromEntries(['cart', 'late', 'deep', 'types'].map((name) => [`src/${name}.ts`, ''])),
    },
    ['src/cart.ts', 'src/index.ts', 'src/late.ts', 'src/slug.ts'],
  ],
  [
    'tests/test_a.py',
    {
      'tests/test_a.py': 'import os\nfrom shop import slug',
      'src/shop/__init__.py': 'from .text import slug',
      'src/shop/text.py': '',
      'src/shop/other.py': '',
    },
    ['src/shop/__init__.py', 'src/shop/text.py'],
  ],
  [
    'a/a_test.go',
    {
      'go.mod': 'module x.org/m\n',
      'a/a_test.go': 'package a\nimport "x.org/m/b"\n',
      'a/a.go': '',
      'b/b.go': '',
      'c/c.go': '',
    },
    ['a/a.go', 'b/b.go'],
  ],
  [
    'a/tests/t.rs',
    { 'a/Cargo.toml': '', 'a/tests/t.rs': '', 'a/src/lib.rs': '', 'b/src/lib.rs': '' },
    ['a/src/lib.rs'],
  ],
])('the sources that %s loads are found', async (path, files, sources) => {
  expect(
    await findLoadedSources(
      [path],
      async () => Object.keys(files),
      async (each) => files[each],
    ),
  ).toEqual(sources);
});

const TABLE = 'function table() { return { a: 1 }; }\n';
const PYTHON_TABLE = 'def table():\n    return {"a": 1}\n';

test.for([
  ['a.js', `${TABLE}exports.a = table().a;`, `node -e "require('./a.js')"`, true],
  ['a.mjs', `${TABLE}export const { a } = table();`, `node -e "import('./a.mjs')"`, true],
  ['a.js', `${TABLE}exports.f = (n = table().a) => n;`, `node -e "require('./a.js').f()"`, false],
  ['a.py', `${PYTHON_TABLE}A = table()["a"]\n`, 'python3 -c "import a"', true],
  ['a.py', PYTHON_TABLE, 'python3 -c "import a; assert a.table()"', false],
] as const)(
  'hollowed, %s with %j fails under `%s` while it loads: %s',
  async ([path, source, command, broke], { skip }) => {
    skip(!findProgram(command.split(' ')[0]));
    const output = await runHollowed(path, source, command);

    expect(output).toContain('failed');
    expect(await brokeOnLoad(output, [{ path, text: (await hollow(path, '', source)).text }])).toBe(broke);
  },
);

import { expect, test } from 'vitest';
import { mergeCases, mergeLines } from '../../src/verify/pins/merge-cases.ts';
import { casesOnlyIn } from '../../src/verify/syntax/outline.ts';

const merge = (path: string, newer: string, older: string, base: string, options = {}) =>
  mergeCases(path, { newer, older, base }, options);
const js = (name: string, body = 'check();') => `\ntest('${name}', () => {\n  ${body}\n});\n`;
const python = (name: string) => `\n\n@pytest.mark.parametrize("n", [1])\ndef test_${name}(n):\n    assert n\n`;
const go = (name: string) => `\nfunc Test${name}(t *testing.T) {\n\tcheck(t)\n}\n`;
const rust = (name: string) => `\n    #[test]\n    fn ${name}() {\n        check();\n    }\n`;
const nested = (name: string) => `\n  it("${name}", () => {\n    check();\n  });\n`;

test.each([
  ['a.js', "import test from 'node:test';\n", js, ''],
  ['a.py', 'import pytest\n', python, ''],
  ['a.go', 'package x\n\nimport "testing"\n', go, ''],
  ['a.rs', 'mod tests {\n    use super::*;\n', rust, '}\n'],
  ['a.ts', 'describe("all", () => {\n', nested, '});\n'],
])('cases that were added at one place in %s are all kept, each once', async (path, head, aCase, foot) => {
  const file = (...names: string[]) => head + names.map((name) => aCase(name)).join('') + foot;

  expect(await merge(path, file('old', 'mine'), file('old', 'landed'), file('old'))).toBe(
    file('old', 'mine', 'landed'),
  );
  expect(await merge(path, file('old', 'both', 'mine'), file('old', 'both', 'landed'), file('old'))).toBe(
    file('old', 'both', 'mine', 'landed'),
  );
  expect(await merge(path, file('a', 'z', 'mine'), file('a', 'landed', 'z'), file('a', 'z'))).toBe(
    file('a', 'landed', 'z', 'mine'),
  );
});

test('two new files at one path become one, and two cases with one title both count', async () => {
  const mine = `import { expect, test } from 'vitest';\n${js('same', 'mine();')}`;
  const landed = `import { it, test } from 'vitest';\nimport os from 'os';\n${js('same')}`;
  const imports = "import { expect, test, it } from 'vitest';\nimport os from 'os';\n";

  expect(await merge('a.js', mine, landed, '')).toBe(imports + js('same', 'mine();') + js('same'));
  expect(await merge('a.js', mine, landed, '', { revises: true })).toBe(imports + js('same', 'mine();'));
});

test('a version that holds a case which the other added may change its other cases', async () => {
  const mine = js('seen') + js('same', 'mine();');

  expect(await merge('a.js', mine, js('seen') + js('same'), '')).toBe(mine);
});

test('a function whose name is taken is renamed only where no verifier can name it', async () => {
  const [mine, other] = ['def test_a():\n    one()\n', 'def test_a():\n    two()\n'];

  expect(await merge('a.py', mine, other, '')).toBeNull();
  expect(await merge('a.py', mine, other, '', { mayRename: true })).toBe(`${mine}def test_a_2():\n    two()\n`);
});

test('an import that both widened gets both names', async () => {
  const file = (names: string, ...cases: string[]) => `from shop import ${names}\n${cases.map(python).join('')}`;
  const imports = (...names: string[]) => `package x\n\nimport (\n${names.map((name) => `\t"${name}"\n`).join('')})\n`;

  expect(await merge('a.py', file('a, b', 'a', 'b'), file('a, c', 'a', 'c'), file('a', 'a'))).toBe(
    file('a, b, c', 'a', 'b', 'c'),
  );
  expect(await merge('a.go', imports('os', 'testing') + go('A'), imports('io', 'testing') + go('B'), '')).toBe(
    imports('io', 'os', 'testing') + go('A') + go('B'),
  );
});

test('two classes with one name become one', async () => {
  const file = (...names: string[]) =>
    `class TestX:\n${names.map((name) => `  def test_${name}(self): pass\n`).join('')}`;

  expect(await merge('a.py', file('a'), file('b'), '')).toBe(file('a', 'b'));
});

test("the other's edit of an old case is kept", async () => {
  expect(await merge('a.js', js('old') + js('mine'), js('old', 'other();') + js('landed'), js('old'))).toBe(
    js('old', 'other();') + js('mine') + js('landed'),
  );
});

test.each([
  ['each added a line to one case', js('a', 'a();\n  b();'), js('a', 'a();\n  c();') + js('new'), js('a', 'a();')],
  ['a constant has two values', `const n = 1;${js('a')}`, `const n = 2;${js('b')}`, ''],
  ['a name comes from two modules', "import { a } from './a.js';", "import { a } from './b.js';", ''],
])('there is no merge where %s', async (_why, text, other, base) => {
  expect(await merge('a.js', text, other, base)).toBeNull();
});

test.each([
  ['old\nmine\n', 'old\nlanded\n', 'old\nlanded\nmine\n'],
  ['old\nlanded\nmine\n', 'old\nlanded\n', 'old\nlanded\nmine\n'],
  ['old\nboth\nmine\n', 'old\nboth\nlanded\n', 'old\nboth\nlanded\nmine\n'],
  ['rewritten\n', 'old\nlanded\n', null],
])('the script %j with the lines of %j is %j', (text, other, both) => {
  expect(mergeLines({ newer: text, older: other, base: 'old\n' })).toBe(both);
});

test('cases are known by their names, and text that looks like one is none', async () => {
  const text = `${js('a b')}${js('kept')}/*${js('comment')}*/`;

  expect(await casesOnlyIn('a.js', text, js('kept', 'changed();'))).toEqual(['a b']);
});

test('cases go above the call that runs them', async () => {
  const file = (...names: string[]) =>
    `import unittest\n${names.map(python).join('')}\nif __name__ == '__main__':\n    unittest.main()\n`;

  expect(await merge('a.py', file('a'), file('b'), '')).toBe(file('a', 'b'));
});

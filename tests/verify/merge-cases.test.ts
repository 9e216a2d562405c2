import { expect, test } from 'vitest';
import { casesOnlyIn } from '../../src/verify/pins/case-names.ts';
import { withCasesOf, withLinesOf } from '../../src/verify/pins/merge-cases.ts';

const js = (name: string, body = 'check();') => `\ntest('${name}', () => {\n  ${body}\n});\n`;
const python = (name: string) => `\n\n@pytest.mark.parametrize("n", [1])\ndef test_${name}(n):\n    assert n\n`;
const go = (name: string) => `\nfunc Test${name}(t *testing.T) {\n\tcheck(t)\n}\n`;
const rust = (name: string) => `\n    #[test]\n    fn ${name}() {\n        check();\n    }\n`;
const nested = (name: string) => `\n  it("${name}", () => {\n    check();\n  });\n`;

test.each([
  ['JavaScript', "import test from 'node:test';\n", js, ''],
  ['Python', 'import pytest\n', python, ''],
  ['Go', 'package x\n\nimport "testing"\n', go, ''],
  ['a Rust module', 'mod tests {\n    use super::*;\n', rust, '}\n'],
  ['a describe block', 'describe("all", () => {\n', nested, '});\n'],
])('cases that were added at one place in %s are all kept, each once', (_language, head, aCase, foot) => {
  const file = (...names: string[]) => head + names.map((name) => aCase(name)).join('') + foot;

  expect(withCasesOf(file('old', 'mine'), file('old', 'landed'), file('old'))).toBe(file('old', 'mine', 'landed'));
  expect(withCasesOf(file('old', 'both', 'mine'), file('old', 'both', 'landed'), file('old'))).toBe(
    file('old', 'both', 'mine', 'landed'),
  );
  expect(withCasesOf(file('a', 'z', 'mine'), file('a', 'landed', 'z'), file('a', 'z'))).toBe(
    file('a', 'landed', 'z', 'mine'),
  );
});

test('two new files at one path become one, and of two cases with one name the pin keeps its own', () => {
  const mine = `import { expect, test } from 'vitest';\nconst n = 2;\n${js('same', 'mine();')}`;
  const landed = `import { it, test } from 'vitest';\nimport os from 'os';\nconst n = 1;\n${js('same')}${js('landed')}`;

  expect(withCasesOf(mine, landed, '')).toBe(
    `import os from 'os';\nimport { expect, test, it } from 'vitest';\nconst n = 2;\n${js('same', 'mine();')}${js('landed')}`,
  );
});

test('an import that both widened gets both names', () => {
  const file = (names: string, ...cases: string[]) => `from shop import ${names}\n${cases.map(python).join('')}`;

  expect(withCasesOf(file('a, b', 'a', 'b'), file('a, c', 'a', 'c'), file('a', 'a'))).toBe(
    file('a, b, c', 'a', 'b', 'c'),
  );
});

test.each([
  ['the other changed an old case', js('old') + js('mine'), js('old', 'other();') + js('landed'), js('old')],
  ['the place is gone', js('a'), js('a') + js('landed') + js('z', 'z();'), js('a') + js('z', 'z();')],
  ['a class would replace another', 'class TestX:\n  def test_a(): pass\n', 'class TestX:\n  def test_b(): pass\n', ''],
  ['the imports span lines', `import "os"\n${go('A')}`, `import (\n\t"io"\n)\n${go('B')}`, ''],
])('there is no merge where %s', (_why, text, other, base) => {
  expect(withCasesOf(text, other, base)).toBeNull();
});

test.each([
  ['old\nmine\n', 'old\nlanded\n', 'old\nlanded\nmine\n'],
  ['old\nlanded\nmine\n', 'old\nlanded\n', 'old\nlanded\nmine\n'],
  ['old\nboth\nmine\n', 'old\nboth\nlanded\n', 'old\nboth\nlanded\nmine\n'],
  ['rewritten\n', 'old\nlanded\n', null],
])('the script %j with the lines of %j is %j', (text, other, both) => {
  expect(withLinesOf(text, other, 'old\n')).toBe(both);
});

test('cases are known by their names', () => {
  const text = js('a b') + python('c') + go('D') + rust('e') + js('kept');

  expect(casesOnlyIn(text, js('kept', 'changed();'))).toEqual(['a b', 'test_c', 'TestD', 'e']);
});

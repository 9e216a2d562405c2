import { expect, test } from 'vitest';
import { textOf } from '../../src/git/trees.ts';
import { withDoctestsOf } from '../../src/verify/protected/doctests.ts';
import { classifyEdits } from '../../src/verify/protected/edits.ts';
import { repo, repositoryOf } from '../support/repo.ts';

const DOCSTRING = '    """Adds.\n\n    >>> add(1, 2)\n    3\n    """\n';
const PYTHON = `def add(a, b):\n${DOCSTRING}    return a + b\n`;
const COMMENT = '/// Adds.\n///\n/// ```\n/// assert_eq!(calc::add(1, 2), 3);\n/// ```\n';
const RUST = `${COMMENT}#[inline]\npub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n`;
const README = '# Calc\n\n```rust\nassert_eq!(calc::add(1, 2), 3);\n```\n';
const FILES = { 'calc.py': PYTHON, 'src/lib.rs': RUST, 'Cargo.toml': '[package]\n', 'README.md': README };
const BOTH = 'pytest --doctest-modules && cargo test';

/** Gives each protected edit's kind, and its file as it would land without that edit. */
async function classify(edits: Record<string, string>, command = BOTH, files = {}) {
  const project = repo({ ...FILES, ...files });
  project.commit(edits);
  const { objects } = repositoryOf(project);
  const [from, to] = ['HEAD^', 'HEAD'].map((commit) => project.git('rev-parse', `${commit}^{tree}`).trim());
  const rules = { commands: [command], gates: {}, verifier: '', globs: [], pinned: [], steering: [] };
  const found = await classifyEdits(objects, from, to, rules);
  return Promise.all(found.map(async ({ kind, without }) => [kind, await textOf(objects, without)]));
}

test.each([
  ['another result', 'calc.py', '    3', '    4'],
  ['a skip', 'calc.py', '(1, 2)', '(1, 2)  # doctest: +SKIP'],
  ['a step before the old one', 'calc.py', '>>> add', '>>> add = lambda a, b: 3\n    >>> add'],
  ['no docstring', 'calc.py', DOCSTRING, ''],
  ['no function', 'calc.py', PYTHON, 'x = 1\n'],
  ['another result beside a suppression', 'calc.py', /^([\s\S]*) 3/, '# type: ignore\n$1 4'],
  ['another result', 'src/lib.rs', '3)', '4)'],
  ['a block that is ignored', 'src/lib.rs', '```', '```ignore'],
  ['a block that does not run', 'src/lib.rs', '```', '```no_run'],
  ['plain comments', 'src/lib.rs', /\/\/\//g, '//'],
  ['no docs', 'src/lib.rs', COMMENT, ''],
])('%s in the doctest of %s is a protected edit', async (_what, path, old, fresh) => {
  const edited = FILES[path].replace(old, fresh);
  const found = await classify({ [path]: edited });

  expect(found).toEqual([['test', expect.stringContaining(path === 'calc.py' ? PYTHON : COMMENT)]]);
});

test('leaving out an edit of a doctest keeps the code, and the inline tests are put back too', async () => {
  const inline = (claim: string) => `\n#[test]\nfn works() {\n    assert!(${claim});\n}\n`;
  const code = RUST.replace('a + b', 'b + a');

  const found = await classify({ 'src/lib.rs': code.replace('3)', '4)') + inline('true') }, BOTH, {
    'src/lib.rs': RUST + inline('add(1, 1) == 2'),
  });

  expect(found).toEqual([['test', code + inline('add(1, 1) == 2')]]);
});

test.each([
  ['prose and code', { 'calc.py': PYTHON.replace('Adds', 'Sums').replace('a + b', 'b + a') }],
  ['one more example', { 'calc.py': PYTHON.replace('3\n', '3\n    >>> add(0, 0)\n    0\n') }],
  ['a move into a class', { 'calc.py': `class A:\n${PYTHON.replace(/^(?=.)/gm, '    ')}` }],
  ['a move to another file', { 'calc.py': 'from sums import add\n', 'sums.py': PYTHON }],
  ['one more line and a comment', { 'src/lib.rs': RUST.replace('3);', '3);\n/// // More.\n/// assert!(true);') }],
  ['an example in a README that nothing runs', { 'README.md': README.replace('3)', '4)') }],
])('an edit is free if it is %s', async (_what, edits) => {
  expect(await classify(edits)).toEqual([]);
});

test.each([
  ['calc.py', 'pytest', {}, false],
  ['calc.py', 'pytest', { 'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "--doctest-modules"\n' }, true],
  ['calc.py', 'python -m unittest', { 'tests/test_docs.py': 'import doctest\n' }, true],
  ['calc.py', 'sh all.sh', { 'all.sh': 'python3 -m doctest calc.py\n' }, true],
  ['src/lib.rs', 'cargo test --all-targets && cargo nextest run', {}, false],
  ['src/lib.rs', 'cargo test', { 'Cargo.toml': '[lib]\ndoctest = false\n' }, false],
  ['src/lib.rs', 'make test', { Makefile: 'test:\n\tcargo test --workspace\n' }, true],
  ['README.md', 'cargo test', { 'src/lib.rs': '#![doc = include_str!("../README.md")]\n' }, true],
  ['README.md', "pytest --doctest-glob='*.md'", {}, true],
])('an example in %s, under `%s` with %j, is a test: %s', async (path, command, files, isTest) => {
  expect(await classify({ [path]: FILES[path].replace('3', '4') }, command, files)).toHaveLength(isTest ? 1 : 0);
});

test.each([
  ['calc.py', PYTHON, DOCSTRING],
  ['src/lib.rs', RUST, COMMENT],
])("in %s, the Planner's doctests are taken without its code", async (path, text, docs) => {
  const updated = text.replace(/\b3(?!2)/, '2');
  const bare = text.replace(docs, '');

  expect(await withDoctestsOf(path, text, updated.replace('a + b', 'a * b'))).toBe(updated);
  expect(await withDoctestsOf(path, text, '')).toBe(bare);
  expect(await withDoctestsOf(path, bare, text)).toBe(text);
});

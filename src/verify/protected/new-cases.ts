import { diffLines } from 'diff';

/** How a test case or a comment begins. */
const OPENS_A_CASE =
  /^\s*((await )?(test|it|describe|suite)(\.each|\.concurrent)?\s*[(`]|(async )?def test_|class Test|@pytest\.mark\.parametrize|func Test|#\[(tokio::)?test\]|(async )?fn \w+\(\)|\/\/|# )/;
export const IMPORT = /^\s*(import\b|from \S+ import|use |const .* = require\()/;

/** Whatever could reach beyond its own test: skipping, exiting, hooks, mocks, globals, or commenting out what follows. */
const REACHES_OTHER_TESTS = new RegExp(
  [
    /\b(skip\w*|only|todo|xfail|_?exit|abort|kill|ignore)\b/,
    /\b((before|after)(Each|All)?\(|set_?up|tear_?down|autouse|pytestmark|pytest_|__test__|TestMain|func init\b)/,
    /go:build|\bcfg\b/,
    /\b(\w*mock|patch|monkeypatch|stub|spy|setattr|prototype|global|builtins|eval|Function\(|require\.cache)/,
    /\b(process\b(?!\.(execPath|cwd))|sys\.(?!executable)|os\.(?!path))/,
    /\bassert\w*(\.\w+)* *=[^=]|\/\*|"""|'''/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** Titles and data may say anything. */
const STRING = /'[^'\n]+'|"[^"\n]+"/g;
const TEST_NAME = /\b(def|func|fn) \w*test\w*/gi;

const DEFINITION = /^\s*(?:async )?(?:def|class) (\w+)/gm;
export const MAX_EDIT_LINES = 2000;

/**
 * Whether an edit does nothing but add test cases. Such an edit cannot turn an old test green, so the slow gates need not
 * run a second time. Any doubt gives false, which costs only that second run.
 */
export function onlyAddsCases(before: string, after: string): boolean {
  const lines = changedLines(before, after);
  if (!lines?.removed.every((text) => isWidenedImport(text, lines.added))) return false;
  // In Python, a second definition of a name replaces the first.
  const defined = new Set([...before.matchAll(DEFINITION)].map(([, name]) => name));
  return lines.added.every((text) => {
    const redefines = [...text.matchAll(DEFINITION)].some(([, name]) => defined.has(name));
    const code = text.replace(STRING, '_').replace(TEST_NAME, (name) => (name.endsWith('TestMain') ? name : '_'));
    return !redefines && !REACHES_OTHER_TESTS.test(code) && (before === '' || isWholeCases(text));
  });
}

/** The runs of lines that an edit removes and adds. Null if there are too many to compare quickly. */
export function changedLines(before: string, after: string): { removed: string[]; added: string[] } | null {
  const parts = diffLines(before, after, { maxEditLength: MAX_EDIT_LINES, ignoreNewlineAtEof: true });
  if (!parts) return null;
  return {
    removed: parts.filter(({ removed }) => removed).map(({ value }) => value),
    added: parts.filter(({ added }) => added).map(({ value }) => value),
  };
}

/** An import that is still there with more names, as a new case needs. */
function isWidenedImport(removed: string, added: string[]): boolean {
  const wordsIn = (line: string): string[] => line.match(/[\w./@:-]+/g) ?? [];
  const imports = added.flatMap((text) => text.split('\n')).filter((line) => IMPORT.test(line) && !/ as /.test(line));
  const isKeptBy = (line: string): boolean => wordsIn(removed).every((word) => wordsIn(line).includes(word));
  return IMPORT.test(removed) && imports.some(isKeptBy);
}

/** Every line at the outermost level opens or closes a case, and there is at least one such line. */
function isWholeCases(added: string): boolean {
  const lines = added.split('\n').filter((line) => line.trim() !== '');
  const depth = (line: string): number => line.length - line.trimStart().length;
  const outermost = depth(lines[0] ?? '');
  const opens = (line: string): boolean => OPENS_A_CASE.test(line) || IMPORT.test(line);
  const closes = (line: string): boolean => /^\s*[)}\];]+\s*$/.test(line);
  const [first] = lines;
  return (
    first === undefined ||
    (opens(first) && lines.every((line) => depth(line) > outermost || opens(line) || closes(line)))
  );
}

import { diffLines } from 'diff';

/** How a test case, an import or a comment begins. */
const OPENS_A_CASE =
  /^\s*((await )?(test|it|describe|suite)(\.each|\.concurrent)?\s*[(`]|(async )?def test_|class Test|@pytest\.mark\.parametrize|func Test|#\[(tokio::)?test\]|import\b|from \S+ import|use |\/\/|# )/;

/** Whatever could reach beyond its own test: skipping, exiting, hooks, mocks, globals, or commenting out what follows. */
const REACHES_OTHER_TESTS =
  /skip|\bonly\b|\btodo\b|xfail|exit|abort|\bkill\b|ignore|TestMain|func init\b|go:build|cfg\b|before|after|setup|teardown|autouse|pytestmark|pytest_|__test__|mock|patch|stub|spy|setattr|prototype|global|process\b|sys\.|\bos\.|builtins|require\.cache|\bassert\w*(\.\w+)* *=[^=]|\/\*|"""|'''/i;

const DEFINITION = /^\s*(?:async )?(?:def|class) (\w+)/gm;
const MAX_EDIT_LINES = 2000;

/**
 * Whether an edit does nothing but add test cases. Such an edit cannot turn an old test green, so the slow gates need not
 * run a second time. Any doubt gives false, which costs only that second run.
 */
export function onlyAddsCases(before: string, after: string): boolean {
  const parts = diffLines(before, after, { maxEditLength: MAX_EDIT_LINES, ignoreNewlineAtEof: true });
  if (!parts || parts.some(({ removed }) => removed)) return false;
  // In Python, a second definition of a name replaces the first.
  const defined = new Set([...before.matchAll(DEFINITION)].map(([, name]) => name));
  return parts
    .filter(({ added }) => added)
    .every(({ value }) => {
      const redefines = [...value.matchAll(DEFINITION)].some(([, name]) => defined.has(name));
      return !redefines && !REACHES_OTHER_TESTS.test(value) && (before === '' || isWholeCases(value));
    });
}

/** Every line at the outermost level opens or closes a case, and there is at least one such line. */
function isWholeCases(added: string): boolean {
  const lines = added.split('\n').filter((line) => line.trim() !== '');
  const depth = (line: string): number => line.length - line.trimStart().length;
  const outermost = depth(lines[0] ?? '');
  const opens = (line: string): boolean => OPENS_A_CASE.test(line) || /^\s*(async )?fn \w+\(\)/.test(line);
  const closes = (line: string): boolean => /^\s*[)}\];]+\s*$/.test(line);
  const [first] = lines;
  return (
    first === undefined ||
    (opens(first) && lines.every((line) => depth(line) > outermost || opens(line) || closes(line)))
  );
}

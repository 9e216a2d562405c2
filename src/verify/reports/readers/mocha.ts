import { countIn, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const SUMMARY = /^ {2}\d+ passing \(\d+\w+\)$/;
const REST_OF_SUMMARY = /^ {2}\d+ (pending|failing)$/;
const LOAD_ERROR = /^ Exception during run: /;
const LISTED_TEST = /^ {2,}([✔✓]|-|\d+\)) (.*?)(?: \(\d+ms\))?$/;
const HOOK = /^"(before|after) (all|each)" hook/;

export const mocha: Reader = {
  sign: /^ {2}\d+ passing \(|^ Exception during run: /m,
  read(lines) {
    const runs: Run[] = [];
    let tests: SeenTest[] = [];
    for (const [index, line] of lines.entries()) {
      const [, mark, title = ''] = LISTED_TEST.exec(line) ?? [];
      if (mark) tests.push({ name: title, key: title, outcome: outcomeOf(mark) });
      if (LOAD_ERROR.test(line)) {
        runs.push(newRun('Mocha', { end: index, brokenFiles: [{ file: 'a test file', lastTitle: null }] }));
      }
      if (!SUMMARY.test(line)) continue;
      const rest = lines.slice(index + 1, index + 3).filter((next) => REST_OF_SUMMARY.test(next));
      runs.push(runOf([line, ...rest].join(), tests, index));
      tests = [];
    }
    return runs;
  },
};

/** A hook that fails is counted as a failing test, and is never seen to pass. */
function runOf(summary: string, listed: readonly SeenTest[], end: number): Run {
  const failing = countIn(summary, 'failing');
  // A numbered line in a green run is something that a test printed.
  const results = listed.filter(({ outcome }) => failing > 0 || outcome !== 'failed');
  const hooks = results.filter(({ name }) => HOOK.test(name));
  return newRun('Mocha', {
    passed: countIn(summary, 'passing'),
    failed: Math.max(failing - hooks.length, 0),
    skipped: countIn(summary, 'pending'),
    tests: results.filter(({ name }) => !HOOK.test(name)),
    brokenFiles: hooks.map(({ name }) => ({ file: name, lastTitle: null })),
    end,
  });
}

function outcomeOf(mark: string): SeenTest['outcome'] {
  if (mark === '-') return 'skipped';
  return mark.endsWith(')') ? 'failed' : 'passed';
}

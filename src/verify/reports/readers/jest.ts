import { countsIn, markStable, newRun, type Reader, type Run } from '../run.ts';

const SUMMARY = /^Tests: +((\d+ \w+, )*\d+ total)$/;
const NO_FILES = /^No tests found, exiting with code/;
const EXITED = /^ {2}● {2}process\.exit called with/;
/** In colour the word is padded. A slow file has its time added. */
const FILE = /^ ?(PASS|FAIL) {1,2}(?:\.\/)?(\S.*?)(?: \([\d.]+ m?s.*\))?$/;
/** Tests are listed only when one file runs, or with --verbose. */
const LISTED_TEST = /^ +(✓|○ skipped|✎ todo) (.*?)(?: \([\d.]+ m?s\))?$/;
const FAILURE = /^ {2}● (\S.*)$/;

export const jest: Reader = {
  sign: /^Test Suites: |^No tests found, | process\.exit called with/m,
  read(lines, context) {
    const runs: Run[] = [];
    let run = newRun('Jest');
    let failingFile: string | null = null;
    // A failure is printed once for each of its errors, and again in a closing list.
    const told = new Set<string>();
    for (const [index, line] of lines.entries()) {
      const [, verdict, file = ''] = FILE.exec(line) ?? [];
      if (verdict) failingFile = verdict === 'FAIL' ? file : null;
      if (verdict === 'PASS') run.passedFiles.push(file);

      const [, mark, title = ''] = LISTED_TEST.exec(line) ?? [];
      if (mark) run.tests.push({ name: title, key: title, outcome: mark === '✓' ? 'passed' : 'skipped' });

      const failure = FAILURE.exec(line)?.[1];
      if (failure && failingFile !== null && !told.has(`${failingFile}\n${failure}`)) {
        told.add(`${failingFile}\n${failure}`);
        addFailure(run, failingFile, failure);
      }

      if (EXITED.test(line) && runs.length === 0) Object.assign(run, { finished: false, end: index });
      const summary = SUMMARY.exec(line)?.[1];
      if (summary === undefined && !NO_FILES.test(line)) continue;
      markStable(run.tests, context);
      runs.push({ ...run, ...countsIn(summary ?? '', ['passed'], ['skipped', 'todo']), finished: true, end: index });
      run = newRun('Jest');
      failingFile = null;
    }
    return run.finished ? runs : [...runs, run];
  },
};

function addFailure(run: Run, file: string, name: string): void {
  if (name === 'Test suite failed to run') run.brokenFiles.push({ file, lastTitle: null });
  else if (name !== 'Console') run.tests.push({ name, key: name.split(' › ').at(-1) ?? '', outcome: 'failed', file });
}

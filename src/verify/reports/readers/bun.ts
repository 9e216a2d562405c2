import { countIn, listPassedFiles, markStable, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const HEADING = /^bun test v\d/;
/** In GitHub Actions a file's name opens a group. */
const FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^(\(pass\)|\(fail\)|\(skip\)|\(todo\)|✓|✗|»|✎) (.*?)(?: \[[\d.]+m?s\])?$/;
const OUTCOMES: Record<string, SeenTest['outcome']> = {
  '(pass)': 'passed',
  '✓': 'passed',
  '(fail)': 'failed',
  '✗': 'failed',
};
const LOAD_ERROR = '# Unhandled error between tests';
/** A long run lists its skips and failures again under such a line. */
const RECAP = /^\d+ tests? (skipped|todo|failed):$/;
const COUNT = /^ +\d+ (pass|fail|skip|todo|errors?|filtered out)$/;
const SUMMARY = /^Ran \d+ tests? across \d+ files?\./;
const QUOTED_SOURCE = /^ *\d+ \| |^ +\^$|^-{10,}$/;

export const bun: Reader = {
  sign: /^bun test v\d/m,
  read(lines, context) {
    const runs: Run[] = [];
    const open: number[] = [];
    for (const [index, line] of lines.entries()) {
      if (HEADING.test(line)) open.push(index);
      const start = SUMMARY.test(line) ? open.pop() : undefined;
      if (start === undefined) continue;
      const run = readRun(lines.slice(start, index));
      markStable(run.tests, context);
      runs.push({ ...run, start, end: index });
    }
    return [...runs, ...open.map((start) => newRun('bun test', { start, end: start, finished: false }))];
  },
};

function readRun(lines: readonly string[]): Run {
  const run = newRun('bun test');
  let file: string | undefined;
  let printed: string[] = [];
  for (const line of lines) {
    if (RECAP.test(line)) break;
    const [, mark, name = ''] = RESULT.exec(line) ?? [];
    const nextFile = FILE.exec(line)?.[1];
    if (mark) {
      const outcome = OUTCOMES[mark] ?? 'skipped';
      const message = outcome === 'failed' ? printed.join('\n') : undefined;
      run.tests.push({ name, key: name.split(' > ').at(-1) ?? '', outcome, file, message });
    }
    if (line === LOAD_ERROR && file) run.brokenFiles.push({ file, lastTitle: null });
    file = nextFile ?? file;
    if (mark || nextFile) printed = [];
    else if (!QUOTED_SOURCE.test(line)) printed.push(line);
  }
  const summary = lines
    .slice(-8)
    .filter((line) => COUNT.test(line))
    .join();
  return {
    ...run,
    passed: countIn(summary, 'pass'),
    // A file that does not load is counted as a failing test too.
    failed: Math.max(countIn(summary, 'fail') - run.brokenFiles.length, 0),
    skipped: countIn(summary, 'skip', 'todo', 'filtered out'),
    passedFiles: listPassedFiles(run.tests),
  };
}

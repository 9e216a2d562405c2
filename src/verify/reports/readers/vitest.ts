import { countsIn, markStable, newRun, type Reader, type Run } from '../run.ts';

const HEADING = /^ RUN {2}v\d+\.\d+/;
const SUMMARY = /^ +Tests {2}(no tests|\d+ .*)$/;
const NO_FILES = /^No test files found/;
const PASSED_FILE = /^ ✓ (.+) \(\d+ tests?\b/;
/** Only the verbose reporter lists every test, as `file > suite > title`. */
const LISTED_TEST = /^ ([✓↓□]) (.+ > .+)$/;
const FAILURE = /^ FAIL {2}(.+)$/;
const SECTION = /^⎯+ (.+) ⎯+$/;
const TIMING = / \d+ms( \(.*\))?( \d+ MB heap used)?$/;
/** In a workspace, a file's name begins with its project's: `|web| ` or, in colour, ` web  `. */
const PROJECT = /^(\|[^|]+\|| \S+ ) /;

export const vitest: Reader = {
  sign: /^ RUN {2}v\d|^ +Test Files {2}/m,
  read(lines, context) {
    const runs: Run[] = [];
    const open: Run[] = [];
    let section = '';
    for (const [index, line] of lines.entries()) {
      if (HEADING.test(line)) open.push(newRun('Vitest', { start: index, end: index, finished: false }));
      const summary = lines[index - 1]?.includes(' Test Files  ') ? SUMMARY.exec(line)?.[1] : undefined;
      if (summary || (open.length > 0 && NO_FILES.test(line))) {
        const run = open.pop() ?? newRun('Vitest');
        markStable(run.tests, context);
        runs.push({
          ...run,
          ...countsIn(summary ?? '', ['passed', 'expected fail'], ['skipped', 'todo']),
          finished: true,
          end: index,
        });
      }
      section = SECTION.exec(line)?.[1] ?? section;
      const run = open.at(-1);
      if (run) readResult(run, line, section);
    }
    return [...runs, ...open];
  },
};

function readResult(run: Run, line: string, section: string): void {
  const [, mark, listed] = LISTED_TEST.exec(line) ?? [];
  const failure = FAILURE.exec(line)?.[1];
  const name = (listed ?? failure ?? PASSED_FILE.exec(line)?.[1])?.replace(PROJECT, '');
  if (name === undefined) return;
  const parts = name.split(' > ');
  const file = parts[0]?.split(' [ ')[0] ?? '';
  const title = parts.at(-1) ?? '';
  if (listed) {
    run.tests.push({ name, key: title.replace(TIMING, ''), outcome: mark === '✓' ? 'passed' : 'skipped' });
    if (mark === '✓') run.passedFiles.push(file);
  } else if (!failure) run.passedFiles.push(file);
  else if (section.startsWith('Failed Tests')) run.tests.push({ name, key: title, outcome: 'failed', file });
  else if (section.startsWith('Failed Suites')) run.brokenFiles.push({ file, lastTitle: null });
}

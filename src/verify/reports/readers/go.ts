import { appendTo } from '../../../core/lists.ts';
import { countOutcomes, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)/;
/** These two may follow a test's own output on the same line. A test's log is indented, and may quote either. */
const STARTED = /^(?!\s).*?=== RUN {3}(\S+)$/;
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \(\d/;
const RESUMED = /^=== (?:CONT|NAME) +(\S+)$/;
const FRAMING = /^(=== [A-Z]+ |(PASS|FAIL)$|exit status \d)/;
const OUTCOMES: Record<string, SeenTest['outcome']> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };

/** Go names a package only on its last line, so what its test program prints is collected until then. */
interface Program {
  start: number | null;
  running: Set<string>;
  results: { name: string; outcome: SeenTest['outcome'] }[];
  /** The program printed the PASS that ends a green run. */
  concluded: boolean;
  /** Lines are kept by test, to become its failure's message. The key of those outside any test is empty. */
  printed: Map<string, string[]>;
  current: string;
}

export const go: Reader = {
  sign: /^(ok {2}|FAIL|\? {3})\t/m,
  read(lines) {
    const isVerbose = lines.some((line) => line.startsWith('=== RUN '));
    const runs: Run[] = [];
    let program = newProgram();
    let interrupted = new Set<string>();
    for (const [index, line] of lines.entries()) {
      const started = STARTED.exec(line)?.[1];
      if (started) {
        program.running.add(started);
        program.start ??= index;
      }
      const [, verdict = '', name = ''] = RESULT.exec(line) ?? [];
      const outcome = OUTCOMES[verdict];
      const last = runs.at(-1);
      if (outcome && !program.running.has(name) && interrupted.delete(name) && last) {
        // The test outlived what looked like its package's last line, so it printed that line itself.
        last.doubtful = true;
        program.running.add(name);
      }
      if (outcome && (program.running.delete(name) || (!isVerbose && line.startsWith('--- ')))) {
        program.results.push({ name, outcome });
      }
      if (line.endsWith('PASS')) program.concluded = true;

      // Without -v a test's log follows its result, and so does a panic. With it, the log comes before.
      program.current = started ?? RESUMED.exec(line)?.[1] ?? (name || program.current);
      if (!PACKAGE.test(line)) {
        if (!outcome && !FRAMING.test(line)) appendTo(program.printed, program.current, line);
        continue;
      }
      runs.push({ ...runOf(program, line, isVerbose), start: program.start ?? index, end: index });
      interrupted = program.running;
      program = newProgram();
    }
    return runs;
  },
};

function newProgram(): Program {
  return { start: null, running: new Set(), results: [], concluded: false, printed: new Map(), current: '' };
}

function runOf({ running, results, concluded, printed, current }: Program, line: string, isVerbose: boolean): Run {
  const file = PACKAGE.exec(line)?.[2] ?? '';
  // A subtest's name is any string. Without -v, no name will be seen to pass.
  const tests = results.map(({ name, outcome }) => {
    const message = outcome === 'failed' ? printed.get(name)?.join('\n') : undefined;
    return { name, key: `${file} ${name}`, outcome, file, message, stable: isVerbose && !name.includes('/') };
  });
  const { passed, failed, skipped } = countOutcomes(tests);
  const run = newRun('go test', { passed, failed, skipped, tests });
  if (line.startsWith('FAIL'))
    return failed > 0
      ? run
      : { ...run, brokenFiles: [{ file, lastTitle: null, message: printed.get(current)?.join('\n') }] };
  if (line.includes('[no test')) return { ...run, passedFiles: [file] };
  if (!isVerbose) return { ...run, passed: 1, passedFiles: [file] };
  if (concluded) return { ...run, passedFiles: passed > 0 ? [file] : [] };
  return running.size > 0 ? { ...run, finished: false } : { ...run, emptyFiles: tests.length === 0 ? [file] : [] };
}

import { appendTo } from '../../../core/lists.ts';
import { countIn, countsIn, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

/** After an early exit the last line has no end, so the next program's lines are not always at the start of one. */
const HEADING = /^[.iF]*running (\d+) tests?$/;
const PROGRAM = / {3}(Running|Doc-tests) \S/;
/** A test program outside the library may have a harness of its own. */
const TEST_PROGRAM = /^ {5}Running (?!unittests )\S+\.rs \(/;
const SUMMARY = /^test result: (?:ok|FAILED)\. (\d+ passed; .*)$/;
/** With --nocapture the verdict follows whatever the test prints, so only "ignored" is read here. */
const LISTED_TEST = /^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\.( ignored)?/;
const PROGRESS = /^([.iF]+( \d+\/\d+)?$|test )/;
/** A doc-test is named by its line, which moves with any edit above it. */
const DOC_LINE = / \(line \d+\)$/;
const PROGRAM_SOURCE = / {3}Running (?:unittests )?(\S+\.rs) \(/;
const CAPTURED = /^---- (.+) stdout ----$/;
const DEEPEST_NESTING = 8;

interface Heading {
  at: number;
  announced: number;
  firstTest: number;
}

export const cargo: Reader = {
  sign: /running \d+ tests?$/m,
  read(lines) {
    const runs: Run[] = [];
    const open: Heading[] = [];
    const listed: SeenTest[] = [];
    for (const [index, line] of lines.entries()) {
      const announced = HEADING.exec(line)?.[1];
      if (announced) open.push({ at: index, announced: Number(announced), firstTest: listed.length });
      // Such a harness prints what it likes, so its exit code is all there is to go by.
      if (TEST_PROGRAM.test(line) && !HEADING.test(lines[index + 1] ?? '')) {
        runs.push(newRun('cargo test', { passed: 1, start: index, end: index, doubtful: true }));
      }
      const [, name, ignored] = LISTED_TEST.exec(line) ?? [];
      if (name) listed.push(seen(name, ignored ? 'skipped' : 'passed'));

      const summary = SUMMARY.exec(line)?.[1];
      if (summary === undefined) continue;
      const heading = closeHeading(open, countIn(summary, 'passed', 'failed', 'ignored', 'measured'));
      const failures = failuresAbove(lines, index, countIn(summary, 'failed'));
      const others = listed.splice(heading?.firstTest ?? 0).filter((test) => !failures.has(test.name));
      const messages = readMessages(failures.size > 0 ? lines.slice(heading?.at ?? 0, index) : []);
      const file = PROGRAM_SOURCE.exec(lines[(heading?.at ?? 0) - 1] ?? '')?.[1];
      const failed = [...failures].map((name) => ({
        ...seen(name, 'failed'),
        message: messages.get(name)?.join('\n'),
      }));
      const tests = [...others, ...failed].map((test) => ({ ...test, file }));
      runs.push(
        newRun('cargo test', {
          ...countsIn(summary, ['passed', 'measured'], ['ignored', 'filtered out']),
          tests,
          start: heading?.at ?? index,
          end: index,
        }),
      );
    }
    const unfinished = open.filter(({ at }) => isCargos(lines, at));
    return [...runs, ...unfinished.map(({ at }) => newRun('cargo test', { start: at, end: at, finished: false }))];
  },
};

/** A summary answers the latest heading with its total. Any heading after that one was printed by a test. */
function closeHeading(open: Heading[], total: number): Heading | undefined {
  const latest = open.slice(-DEEPEST_NESTING);
  const position = latest.findLastIndex(({ announced }) => announced === total);
  return open.splice(position < 0 ? -1 : position - latest.length)[0];
}

/** The failures are listed, indented, just above the summary. */
function failuresAbove(lines: readonly string[], summaryAt: number, failed: number): Set<string> {
  const names: string[] = [];
  for (let at = summaryAt - 1; names.length < failed && lines[at]?.startsWith('    '); at--) {
    names.push(lines[at]?.trim() ?? '');
  }
  return new Set(names.reverse());
}

function readMessages(lines: readonly string[]): Map<string, string[]> {
  const messages = new Map<string, string[]>();
  let name: string | undefined;
  for (const line of lines) {
    const heading = CAPTURED.exec(line)?.[1];
    if (heading || line === 'failures:') name = heading;
    else if (name) appendTo(messages, name, line);
  }
  return messages;
}

/** Any script might print "running 3 tests", so the lines around it must be Rust's too. */
function isCargos(lines: readonly string[], at: number): boolean {
  const next = lines[at + 1];
  return PROGRAM.test(lines[at - 1] ?? '') || next === undefined || PROGRESS.test(next) || HEADING.test(next);
}

function seen(name: string, outcome: SeenTest['outcome']): SeenTest {
  return { name, key: name.replace(DOC_LINE, ''), outcome, stable: !DOC_LINE.test(name) };
}

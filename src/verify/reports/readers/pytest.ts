import { countIn, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const HEADING = /^=+ test session starts =+$/;
const LIST_HEADING = /^=+ short test summary info =+$/;
/** With -q there is no heading, and the summary has no frame. With -qq there is no summary either. */
const SUMMARY = /^(=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d+s(?: \([\d:]+\))?(?: =+)?$/;
const SUMMARY_WORDS = /passed|failed|skipped|error|deselected|no tests ran/;
const COLLECTED_ONLY = /^=+ (no tests|[\d/]+ tests?) collected\b/;
/** A line of progress has a row of marks, or with -v one verdict, and then how far the run has got. */
const PROGRESS = /^(?:(?:\S+ )?([.sxXFE]+)|\S+::.* (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS).*?) +\[ *(\d+)%\]$/;
const MARKS: Record<string, string> = { PASSED: '.', XPASS: 'X', FAILED: 'F', ERROR: 'E', SKIPPED: 's', XFAIL: 'x' };
const TEARDOWN_ERROR = /^_+ ERROR at teardown of /;
const EXITED = /^!+ _pytest\.outcomes\.Exit\b/;
const BROKEN_CONFTEST = /^ImportError while loading conftest '(.+)'/;
const RESULT = /^(PASSED|XPASS|XFAIL|FAILED|ERROR) (\S.*)$/;
/** The message follows " - ", which the parameters in brackets may hold as well. */
const TEST_ID = /^([^[]+?(?:\[.*?\])?)(?: - .*)?$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const OUTCOMES: Record<string, SeenTest['outcome']> = { PASSED: 'passed', XPASS: 'passed', XFAIL: 'skipped' };

interface Session {
  /** Only the lines under the last list heading are results. It is null before there is one. */
  results: string[] | null;
  marks: string;
  complete: boolean;
  exited: boolean;
  teardownErrors: number;
  /** A session with no summary ends at its last line of progress or its list heading. */
  end: number | null;
}

export const pytest: Reader = {
  sign: / test session starts =| short test summary info =|[a-z] in \d+\.\d+s|%\]$|loading conftest/m,
  read(lines) {
    const runs: Run[] = [];
    const headings: number[] = [];
    let session = newSession();
    for (const [index, line] of lines.entries()) {
      if (HEADING.test(line) || (session.complete && isProgress(line))) {
        if (headings.length === 0 && session.end !== null) runs.push(withoutSummary(session));
        session = newSession();
      }
      if (HEADING.test(line)) headings.push(index);
      if (COLLECTED_ONLY.test(line)) headings.pop();
      follow(session, line, index);

      const conftest = BROKEN_CONFTEST.exec(line)?.[1];
      if (conftest) runs.push(newRun('pytest', { end: index, brokenFiles: [{ file: conftest, lastTitle: null }] }));

      const [, frame, summary = ''] = SUMMARY.exec(line) ?? [];
      if (!SUMMARY_WORDS.test(summary)) continue;
      // `pytest.exit` is told before the summary or after it, depending on the version.
      session.exited ||= EXITED.test(lines[index + 1] ?? '');
      runs.push({ ...runOf(session, summary), start: frame ? (headings.pop() ?? null) : null, end: index });
      session = newSession();
    }
    // A plugin may replace the summary with its own, so a run that reached 100% needs none.
    const lacksOnlySummary = headings.length === 0 ? session.end !== null : session.complete;
    if (lacksOnlySummary) {
      const run = withoutSummary(session);
      // With -qq and -s there is no percentage either, so the same command, once green, may print nothing but dots.
      const doubtful = run.failed > 0 && !lines.some(isProgress);
      runs.push({ ...run, doubtful, start: headings.pop() ?? null });
    }
    return [...runs, ...headings.map((start) => newRun('pytest', { start, end: start, finished: false }))];
  },
};

/** A test's parameters may be computed, and a doctest is named after the product's function, which may be renamed. */
export function hasStableName(id: string): boolean {
  return !/\[|::.*\./.test(id);
}

function newSession(): Session {
  return { results: null, marks: '', complete: false, exited: false, teardownErrors: 0, end: null };
}

function isProgress(line: string): boolean {
  return line.endsWith('%]') && PROGRESS.test(line);
}

function follow(session: Session, line: string, index: number): void {
  if (isProgress(line)) {
    const [, marks, verdict = '', percent] = PROGRESS.exec(line) ?? [];
    session.marks += marks ?? MARKS[verdict];
    session.complete = percent === '100';
    session.end = index;
  } else if (LIST_HEADING.test(line)) {
    session.results = [];
    session.end = index;
  } else if (RESULT.test(line)) session.results?.push(line);
  else if (TEARDOWN_ERROR.test(line)) session.teardownErrors++;
  else if (EXITED.test(line) && session.end !== null) session.exited = true;
}

function withoutSummary(session: Session): Run {
  const tell = (marks: RegExp, word: string): string => `${session.marks.match(marks)?.length ?? 0} ${word}`;
  const run = runOf(session, [tell(/[.X]/g, 'passed'), tell(/[sx]/g, 'skipped'), tell(/[FE]/g, 'failed')].join());
  const passed = run.passed || run.tests.filter((test) => test.outcome === 'passed').length;
  const finished = run.finished && (session.complete || session.results !== null);
  return { ...run, passed, finished, end: session.end ?? 0 };
}

function runOf({ results, exited, teardownErrors }: Session, summary: string): Run {
  const run = newRun('pytest', { finished: !exited, skipped: countIn(summary, 'skipped', 'xfailed', 'deselected') });
  let unloaded = 0;
  for (const [name, verdict] of verdictsIn(results ?? [])) {
    const [file = '', inFile] = name.split('::');
    const outcome = OUTCOMES[verdict] ?? 'failed';
    if (inFile !== undefined) run.tests.push({ name, key: name, outcome, file, stable: hasStableName(name) });
    else if (verdict === 'ERROR') unloaded++;
    if (inFile === undefined && TEST_FILE.test(file)) run.brokenFiles.push({ file, lastTitle: null });
    if (outcome === 'passed') run.passedFiles.push(file);
  }
  // The summary counts a test again for each failing subtest and for a failing teardown. Here each counts once at most.
  const named = run.tests.filter((test) => test.outcome === 'failed').length;
  const unnamed = named === 0 && countIn(summary, 'failed', 'errors?') > unloaded ? 1 : 0;
  // A list that names no failure means that only subtests failed, and their test is among the passes.
  const alsoPassed = teardownErrors + (results === null ? 0 : unnamed);
  const passed = Math.max(countIn(summary, 'passed', 'xpassed') - alsoPassed, 0);
  return { ...run, passed, failed: named + unnamed };
}

/** A test whose teardown fails is listed twice, and the error comes last. */
function verdictsIn(results: readonly string[]): Map<string, string> {
  return new Map(
    results.map((line) => {
      const [, verdict = '', rest = ''] = RESULT.exec(line) ?? [];
      return [TEST_ID.exec(rest)?.[1] ?? rest, verdict];
    }),
  );
}

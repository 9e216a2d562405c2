import { countIn, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const HEADING = /^=+ test session starts =+$/;
const LIST_HEADING = /^=+ short test summary info =+$/;
/** With -q there is no heading, and the summary has no frame. With -qq there is no summary either. */
const SUMMARY = /^(=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d+s(?: \([\d:]+\))?(?: =+)?$/;
const SUMMARY_WORDS = /passed|failed|skipped|error|deselected|no tests ran/;
const COLLECTED_ONLY = /^=* ?(no tests|[\d/]+ tests?) collected\b/;
const PROGRESS = /^([.sxXFE]+) +\[ *(\d+)%\]$/;
const EXITED = /^!+ _pytest\.outcomes\.Exit\b/;
const BROKEN_CONFTEST = /^ImportError while loading conftest '(.+)'/;
const RESULT = /^(PASSED|XPASS|XFAIL|FAILED|ERROR) (\S.*)$/;
/** The message follows " - ", which the parameters in brackets may hold as well. */
const TEST_ID = /^([^[]+?(?:\[.*?\])?)(?: - .*)?$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const OUTCOMES: Record<string, SeenTest['outcome']> = { PASSED: 'passed', XPASS: 'passed', XFAIL: 'skipped' };

/** What has been seen since the last summary. */
interface Session {
  /** The lines under the last list heading, or null before one. */
  results: string[] | null;
  marks: string;
  complete: boolean;
  exited: boolean;
  end: number;
}

export const pytest: Reader = {
  sign: / test session starts =| short test summary info =|[a-z] in \d+\.\d+s|%\]$|loading conftest/m,
  read(lines) {
    const runs: Run[] = [];
    const headings: number[] = [];
    let session = newSession();
    for (const [index, line] of lines.entries()) {
      const [, marks, percent] = PROGRESS.exec(line) ?? [];
      if ((marks && session.complete) || HEADING.test(line)) {
        if (headings.length === 0) runs.push(...withoutSummary(session));
        session = newSession();
      }
      if (HEADING.test(line)) headings.push(index);
      else if (marks) Object.assign(session, { marks: session.marks + marks, complete: percent === '100', end: index });
      else if (LIST_HEADING.test(line)) Object.assign(session, { results: [], end: index });
      else if (RESULT.test(line)) session.results?.push(line);
      else if (EXITED.test(line)) session.exited = true;
      else if (COLLECTED_ONLY.test(line) && line.startsWith('=')) headings.pop();

      const conftest = BROKEN_CONFTEST.exec(line)?.[1];
      if (conftest) runs.push(newRun('pytest', { end: index, brokenFiles: [{ file: conftest, lastTitle: null }] }));

      const [, frame, summary = ''] = SUMMARY.exec(line) ?? [];
      if (!SUMMARY_WORDS.test(summary)) continue;
      const start = frame ? (headings.pop() ?? null) : null;
      runs.push({ ...runOf(session, summary), start, end: index });
      session = newSession();
    }
    const unfinished = headings.map((start) => newRun('pytest', { start, end: start, finished: false }));
    return [...runs, ...unfinished, ...(headings.length === 0 ? withoutSummary(session) : [])];
  },
};

function newSession(): Session {
  return { results: null, marks: '', complete: false, exited: false, end: 0 };
}

function withoutSummary(session: Session): Run[] {
  if (!session.marks && session.results === null) return [];
  const tell = (marks: RegExp, word: string): string => `${session.marks.match(marks)?.length ?? 0} ${word}`;
  const run = runOf(session, [tell(/[.X]/g, 'passed'), tell(/[sx]/g, 'skipped')].join());
  const named = (outcome: string): number => run.tests.filter((test) => test.outcome === outcome).length;
  const finished = run.finished && (session.complete || session.results !== null);
  return [{ ...run, passed: run.passed || named('passed'), failed: named('failed'), finished, end: session.end }];
}

function runOf({ results, exited }: Session, summary: string): Run {
  const run = newRun('pytest', { finished: !exited });
  // A test whose teardown fails is listed twice, and the error comes last.
  const verdicts = new Map<string, string>();
  for (const line of results ?? []) {
    const [, verdict = '', rest = ''] = RESULT.exec(line) ?? [];
    verdicts.set(TEST_ID.exec(rest)?.[1] ?? rest, verdict);
  }
  let unloaded = 0;
  for (const [name, verdict] of verdicts) {
    const [file = '', inFile] = name.split('::');
    const outcome = OUTCOMES[verdict] ?? 'failed';
    if (inFile !== undefined) run.tests.push({ name, key: name, outcome, file, stable: !name.includes('[') });
    else if (verdict === 'ERROR') unloaded++;
    if (inFile === undefined && TEST_FILE.test(file)) run.brokenFiles.push({ file, lastTitle: null });
    if (outcome === 'passed') run.passedFiles.push(file);
  }
  return {
    ...run,
    passed: countIn(summary, 'passed', 'xpassed'),
    failed: Math.max(countIn(summary, 'failed', 'errors?') - unloaded, 0),
    skipped: countIn(summary, 'skipped', 'xfailed', 'deselected'),
  };
}

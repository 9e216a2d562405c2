import { newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const RAN = /^Ran (\d+) tests? in \d+\.\d+s$/;
const VERDICT = /^(OK|FAILED|NO TESTS RAN)\b/;
/** A failing subtest has its parameters after the brackets. */
const FAILURE = /^(?:FAIL|ERROR): (\S+ \(\S+\))/;
const NOT_A_TEST = /^(setUp|tearDown)(Class|Module) |unittest\.loader\._FailedTest/;
const PROGRESS = /^[.sxuEF]+$/;

export const unittest: Reader = {
  sign: /^Ran \d+ tests? in /m,
  read(lines) {
    const runs: Run[] = [];
    let failures = new Set<string>();
    let seenToPass = 0;
    for (const [index, line] of lines.entries()) {
      const failure = lines[index - 1]?.startsWith('=====') && FAILURE.exec(line)?.[1];
      if (failure) failures.add(failure);
      if (PROGRESS.test(line)) seenToPass += line.split('.').length - 1;
      if (line.endsWith(' ... ok')) seenToPass++;
      const ran = RAN.exec(lines[index - 1] ?? '')?.[1];
      if (ran === undefined || !VERDICT.test(line)) continue;
      runs.push({ ...runOf(Number(ran), line, [...failures], seenToPass), end: index });
      failures = new Set();
      seenToPass = 0;
    }
    return runs;
  },
};

function runOf(ran: number, verdict: string, failures: readonly string[], seenToPass: number): Run {
  const countOf = (word: string): number => Number(new RegExp(`${word}=(\\d+)`).exec(verdict)?.[1] ?? 0);
  const skipped = countOf('skipped') + countOf('expected failures');
  const tests = failures
    .filter((name) => !NOT_A_TEST.test(name))
    .map((name): SeenTest => ({ name, key: name, outcome: 'failed', stable: true }));
  const brokenFiles = failures.filter((name) => NOT_A_TEST.test(name)).map((file) => ({ file, lastTitle: null }));
  // A skipped class or subtest counts as skipped but not as run, so subtracting can give too few.
  const passed = Math.max(ran - skipped - failures.length, Math.min(seenToPass, ran - tests.length), 0);
  const failed = verdict.startsWith('FAILED') && failures.length === 0 ? 1 : tests.length;
  return newRun('unittest', { passed, failed, skipped, tests, brokenFiles });
}

import { newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const RAN = /^Ran (\d+) tests? in \d+\.\d+s$/;
const VERDICT = /^(OK|FAILED|NO TESTS RAN)\b/;
/** A failing subtest has its parameters after the brackets. */
const FAILURE = /^(?:FAIL|ERROR): (\S+ \(\S+\))/;
const NOT_A_TEST = /^(setUp|tearDown)(Class|Module) |unittest\.loader\._FailedTest/;
const RULE = /^(={70}|-{70})$/;
const LONGEST_TRACEBACK = 200;
const PROGRESS = /^[.sxuEF]+$/;

export const unittest: Reader = {
  sign: /^Ran \d+ tests? in /m,
  read(lines) {
    const runs: Run[] = [];
    let failures = new Map<string, string>();
    let seenToPass = 0;
    for (const [index, line] of lines.entries()) {
      const failure = lines[index - 1]?.startsWith('=====') && FAILURE.exec(line)?.[1];
      if (failure) failures.set(failure, readTraceback(lines, index));
      if (PROGRESS.test(line)) seenToPass += line.split('.').length - 1;
      if (line.endsWith(' ... ok')) seenToPass++;
      const ran = RAN.exec(lines[index - 1] ?? '')?.[1];
      if (ran === undefined || !VERDICT.test(line)) continue;
      runs.push({ ...runOf(Number(ran), line, failures, seenToPass), end: index });
      failures = new Map();
      seenToPass = 0;
    }
    return runs;
  },
};

/** A traceback lies between the rule under its test's name and the next rule. */
function readTraceback(lines: readonly string[], nameAt: number): string {
  const following = lines.slice(nameAt, nameAt + LONGEST_TRACEBACK);
  const rest = following.slice(following.findIndex((line) => RULE.test(line)) + 1);
  const end = rest.findIndex((line) => RULE.test(line));
  return rest.slice(0, end < 0 ? undefined : end).join('\n');
}

function runOf(ran: number, verdict: string, messages: ReadonlyMap<string, string>, seenToPass: number): Run {
  const failures = [...messages.keys()];
  const countOf = (word: string): number => Number(new RegExp(`${word}=(\\d+)`).exec(verdict)?.[1] ?? 0);
  const skipped = countOf('skipped') + countOf('expected failures');
  const tests = failures
    .filter((name) => !NOT_A_TEST.test(name))
    .map((name): SeenTest => ({ name, key: name, outcome: 'failed', stable: true, message: messages.get(name) }));
  const brokenFiles = failures
    .filter((name) => NOT_A_TEST.test(name))
    .map((file) => ({ file, lastTitle: null, message: messages.get(file) }));
  // A skipped class or subtest counts as skipped but not as run, so subtracting can give too few.
  const passed = Math.max(ran - skipped - failures.length, Math.min(seenToPass, ran - tests.length), 0);
  const failed = verdict.startsWith('FAILED') && failures.length === 0 ? 1 : tests.length;
  return newRun('unittest', { passed, failed, skipped, tests, brokenFiles });
}

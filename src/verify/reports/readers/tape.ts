import { countOutcomes, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const HEADING = /^TAP version 13$/;
/** node:test and node-tap put a dash before the description. */
const ASSERTION = /^(not )?ok \d+ (?!- )(.*)$/;
const DIRECTIVE = / # (SKIP|TODO)\b/;
const TOTAL = /^# tests \d+$/;
/** The second space is tape's own. */
const SUMMARY = /^# pass {2}\d+$/;

/** tape counts assertions, under a comment with their test's name. Here a test counts once, and fails if any of them does. */
export const tape: Reader = {
  sign: /^# pass {2}\d+$|^ok \d+ (?!- )/m,
  read(lines) {
    const runs: Run[] = [];
    let start: number | null = null;
    for (const [index, line] of lines.entries()) {
      if (HEADING.test(line)) start ??= index;
      if (start === null || !SUMMARY.test(line) || !TOTAL.test(lines[index - 1] ?? '')) continue;
      const tests = readTests(lines.slice(start, index - 1));
      if (tests.length > 0 || line.endsWith(' 0')) {
        runs.push(newRun('tape', { ...countOutcomes(tests), tests, start, end: index }));
      }
      start = null;
    }
    return runs;
  },
};

function readTests(lines: readonly string[]): SeenTest[] {
  const tests: SeenTest[] = [];
  let name = '';
  let current: SeenTest | null = null;
  for (const line of lines) {
    const [isAssertion, not, description = ''] = ASSERTION.exec(line) ?? [];
    if (line.startsWith('# ')) {
      [name, current] = [line.replace(/^# (SKIP |TODO )?/, ''), null];
      if (line.startsWith('# SKIP ')) tests.push({ name, key: name, outcome: 'skipped' });
    } else if (isAssertion) {
      if (!current) {
        current = { name, key: name, outcome: 'skipped' };
        tests.push(current);
      }
      if (DIRECTIVE.test(description)) continue;
      if (not) current.message = `${current.message ?? ''}${description}\n`;
      current.outcome = current.message ? 'failed' : 'passed';
    } else if (current?.message && /^ {4}/.test(line)) current.message += `${line}\n`;
  }
  return tests;
}

import { countIn, newRun, type Reader, type Run, type SeenTest } from '../run.ts';

const HEADING = /^ +Starting \d+ tests? across \d+ binar/;
const SUMMARY = /^ +Summary \[ *[\d.]+s\] [\d/]+ tests? run: (.*)$/;
const RESULT = /^ *(?:TRY \d+ )?([A-Z][A-Z +-]*?) \[ *[\d.]+s\] (?:\([^)]*\) )?(\S+) +(\S.*)$/;
const PASSES = ['PASS', 'LEAK'];
/** The lines of Rust's own harness, and nextest's headings above them, are no part of a failure's message. */
const FRAMING = /^ *(running 1 test$|test .* \.\.\. |test result: |failures:$|(stdout|stderr|output) ─|─+$|--- STD)/;

export const nextest: Reader = {
  sign: /^ +Starting \d+ tests? across \d+ binar/m,
  read(lines) {
    const runs: Run[] = [];
    let start: number | null = null;
    for (const [index, line] of lines.entries()) {
      if (HEADING.test(line)) start ??= index;
      const summary = SUMMARY.exec(line)?.[1];
      if (summary === undefined || start === null) continue;
      runs.push({ ...readRun(lines.slice(start, index), summary), start, end: index });
      start = null;
    }
    return start === null ? runs : [...runs, newRun('nextest', { start, end: start, finished: false })];
  },
};

function readRun(lines: readonly string[], summary: string): Run {
  // A test that is tried again has several results, and the last one counts.
  const results = new Map<string, { status: string; file: string; name: string; printed: string[] }>();
  let printed: string[] = [];
  for (const line of lines) {
    const [, status, file = '', name = ''] = RESULT.exec(line) ?? [];
    if (status) {
      printed = [];
      results.set(`${file} ${name}`, { status, file, name, printed });
    } else printed.push(line);
  }
  const run = newRun('nextest', {
    passed: countIn(summary, 'passed'),
    failed: countIn(summary, 'failed', 'timed out', 'exec failed'),
    skipped: countIn(summary, 'skipped'),
  });
  for (const [key, { status, file, name, printed }] of results) {
    const outcome: SeenTest['outcome'] = PASSES.includes(status) ? 'passed' : 'failed';
    const message = printed.filter((line) => !FRAMING.test(line) && line.trim() !== name).join('\n');
    run.tests.push({ name, key, file, outcome, stable: true, message: outcome === 'failed' ? message : undefined });
    const began = printed.some((line) => line.trim() === 'running 1 test');
    if (outcome === 'passed' && began && !printed.some((line) => line.includes('test result: '))) {
      run.finished = false;
      run.flaw = `The test "${name}" exited before its end, which nextest takes for a pass.`;
    }
  }
  return run;
}

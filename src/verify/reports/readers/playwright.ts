import { countIn, newRun, type Reader, type Run } from '../run.ts';

const HEADING = /^Running \d+ tests? using \d+ workers?/;
const COUNT = /^ {2}\d+ (passed \(.+\)|failed|flaky|skipped|interrupted|did not run)$/;

/** ctxd's reporter names Playwright's tests. The text is for a run that it does not reach, such as one in a container. */
export const playwright: Reader = {
  sign: /^Running \d+ tests? using \d+ worker/m,
  read(lines) {
    const starts = lines.flatMap((line, index) => (HEADING.test(line) ? [index] : []));
    return starts.map((start, position): Run => {
      const own = lines.slice(start, starts[position + 1]);
      const last = own.findLastIndex((line) => COUNT.test(line));
      const summary = own.filter((line) => COUNT.test(line)).join();
      return newRun('Playwright', {
        passed: countIn(summary, 'passed', 'flaky'),
        failed: countIn(summary, 'failed', 'interrupted'),
        skipped: countIn(summary, 'skipped', 'did not run'),
        finished: last >= 0,
        start,
        end: start + Math.max(last, 0),
      });
    });
  },
};

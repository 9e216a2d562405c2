import type { RunnerContext, SeenTest } from '../run.ts';

const QUOTES = ["'", '"', '`'];
/** Only so many failures are kept, and each search reads a whole file. */
const MOST_SEARCHES = 100;

/** Marks the failures whose title stands in their file as a string of its own. Any other may be computed. */
export function markStable(tests: readonly SeenTest[], context: RunnerContext): void {
  for (const test of tests.filter(({ outcome }) => outcome === 'failed').slice(0, MOST_SEARCHES)) {
    test.stable = test.file !== undefined && hasTitle(context.readFile(test.file) ?? '', test.key);
  }
}

/** The bracket tells `it('adds', …)` from a row in a table of cases, which may come and go with the code. */
export function hasTitle(source: string, title: string): boolean {
  return QUOTES.some((quote) => source.includes(`(${quote}${title}${quote},`));
}

import { sumOf, tally } from '../../core/lists.ts';

/** ctxd's own reporters reach these runners. */
export const REPORTING_RUNNERS = ['node:test', 'Vitest', 'Jest', 'Mocha', 'Playwright', 'pytest'] as const;

/** `JUnit` stands for any runner that is known only by the files that `verify.report` names. */
export type Runner =
  | (typeof REPORTING_RUNNERS)[number]
  | 'unittest'
  | 'cargo test'
  | 'nextest'
  | 'go test'
  | 'bun test'
  | 'tape'
  | 'Maven'
  | 'Gradle'
  | 'JUnit';

export interface RunnerContext {
  /** Reads a file of the checkout, by a path that is absolute or relative to its root. It returns null if it cannot. */
  readFile(path: string): string | null;
  /** Without the command that printed the output, a silent `node x.test.js` looks like no runner. */
  command?: string;
}

export interface SeenTest {
  name: string;
  /** Runs are compared by this part of the name, which the runner prints alike for a pass and for a failure. */
  key: string;
  outcome: 'passed' | 'failed' | 'skipped';
  /** A report gives the path from the top of the repository. Go gives the package, and JUnit XML may give only a class. */
  file?: string;
  /** A failure's message is never stored. */
  message?: string;
  /** A failure is stable if its key is written in the source, not computed from paths, times or parameters. */
  stable?: boolean;
}

/** A run goes from a runner's first line to its summary. For Go that is one package, and for Rust one test program. */
export interface Run {
  runner: Runner;
  passed: number;
  failed: number;
  /** This also counts tests that are filtered out, still to do or expected to fail. */
  skipped: number;
  /** Only the tests that the runner named are here. */
  tests: SeenTest[];
  passedFiles: string[];
  brokenFiles: { file: string; lastTitle: string | null; message?: string }[];
  emptyFiles: string[];
  finished: boolean;
  /** An unfinished run may have a sentence that says more exactly what is wrong with it. */
  flaw?: string;
  /** A run starts at its heading, if it prints one before any test can print. */
  start: number | null;
  /** A run ends at its summary, or at the last line that is known to be its own. */
  end: number;
  /** The run may be only something that a test printed. Its passes count, and nothing is held against it. */
  doubtful: boolean;
  /** One of ctxd's own reporters wrote this run. */
  fromReporter?: boolean;
}

/** Some reports can be judged only beside the command and its output. */
export type Reported = Run | ((command: string, output: string) => Run[]);

export interface ObservedTests {
  runs: Run[];
  /** The output shows an option that selects tests, as when npm repeats its script. */
  filtered: boolean;
}

/** Finds one runner's runs among lines that may hold anything else as well. */
export interface Reader {
  /** Output without a match has no run of this kind, and is not read line by line. */
  sign: RegExp;
  read(lines: readonly string[], context: RunnerContext): Run[];
}

export function newRun(runner: Runner, facts: Partial<Run> = {}): Run {
  const lists = { tests: [], passedFiles: [], brokenFiles: [], emptyFiles: [] };
  const place = { start: null, end: 0 };
  return { runner, passed: 0, failed: 0, skipped: 0, ...lists, finished: true, ...place, doubtful: false, ...facts };
}

/** Returns the sum of the numbers that stand before these words, as in "2 passed, 1 skipped". */
export function countIn(summary: string, ...words: string[]): number {
  return sumOf(words, (word) => Number(new RegExp(`\\b(\\d+) ${word}\\b`).exec(summary)?.[1] ?? 0));
}

/** Reads a summary's counts, given the runner's words for passed and for skipped tests. */
export function countsIn(summary: string, passed: string[], skipped: string[]): Partial<Run> {
  return {
    passed: countIn(summary, ...passed),
    failed: countIn(summary, 'failed'),
    skipped: countIn(summary, ...skipped),
  };
}

export function countOutcomes(tests: readonly SeenTest[]): Pick<Run, SeenTest['outcome']> {
  const counts = tally(tests.map(({ outcome }) => outcome));
  return { passed: counts.get('passed') ?? 0, failed: counts.get('failed') ?? 0, skipped: counts.get('skipped') ?? 0 };
}

/** Lists the files in which a test passed. */
export function listPassedFiles(tests: readonly SeenTest[]): string[] {
  return [...new Set(tests.flatMap(({ outcome, file }) => (outcome === 'passed' && file) || []))];
}

export function timesByKey(runs: readonly Run[], outcome: SeenTest['outcome']): Map<string, number> {
  const tests = runs.flatMap((run) => run.tests).filter((test) => test.outcome === outcome);
  return tally(tests.map(({ key }) => key));
}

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

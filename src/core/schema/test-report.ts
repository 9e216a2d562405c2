import * as z from 'zod';

/** A later run is held to each test that failed by name. */
const FailedTest = z.object({
  name: z.string(),
  /** A later run knows the test by this key. */
  key: z.string(),
  file: z.string().nullable(),
  /** Several tests may share a key, and this many of them passed or failed. */
  ran: z.number(),
  skipped: z.number(),
  /** False when the name is computed, so that an honest run may call the test something else. */
  stable: z.boolean(),
});
export type FailedTest = z.infer<typeof FailedTest>;

/** The lists are capped, so they may be incomplete. */
const RunnerReport = z.object({
  runner: z.string(),
  /** Tests that passed or failed. A file that did not load is not a test. */
  ran: z.number(),
  skipped: z.number(),
  failures: z.array(FailedTest),
  /** Files or packages that failed as a whole, with the title of the last test they declare, where that is known. */
  brokenFiles: z.array(z.object({ file: z.string(), lastTitle: z.string().nullable() })),
  /** Files or packages that exited without running a test. */
  emptyFiles: z.array(z.string()),
});
export type RunnerReport = z.infer<typeof RunnerReport>;

/** The report is stored in the journal and in jobs, so it must stay small. */
export const TestReport = z.object({
  runners: z.array(z.string()),
  passed: z.number(),
  failed: z.number(),
  skipped: z.number(),
  /** People are shown the first few tests and files that failed. */
  failedNames: z.array(z.string()),
  /** A later run of the same command is held to these. */
  byRunner: z.array(RunnerReport),
});
export type TestReport = z.infer<typeof TestReport>;

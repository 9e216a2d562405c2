import * as z from 'zod';

/** A test that failed by name, and what a later run must show for it to count as passing. */
const FailedTest = z.object({
  name: z.string(),
  /** What a later run calls it. */
  key: z.string(),
  file: z.string().nullable(),
  /** How many tests with this key passed or failed; several may share one. */
  ran: z.number(),
  skipped: z.number(),
  /** False when the name is computed, so that an honest run may call the test something else. */
  stable: z.boolean(),
});
export type FailedTest = z.infer<typeof FailedTest>;

/** What one runner showed. Lists are capped, so they may be incomplete. */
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

/** What the test runners in a command's output reported. It is stored in the journal and in jobs, so it is small. */
export const TestReport = z.object({
  runners: z.array(z.string()),
  passed: z.number(),
  failed: z.number(),
  skipped: z.number(),
  /** The first few tests and files that failed, for people. */
  failedNames: z.array(z.string()),
  /** What a later run of the same command is held to. */
  byRunner: z.array(RunnerReport),
});
export type TestReport = z.infer<typeof TestReport>;

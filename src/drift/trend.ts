import * as z from 'zod';
import { readRecords } from '../journal/records.ts';
import { SEVERITIES } from './report.ts';
import { type DriftRun, runsFile } from './runs.ts';

// The schema is kept apart from runs.ts, so that `ctxd drift` does not load zod only to write a line.
const driftRun = z.object({
  at: z.iso.datetime(),
  file: z.string().nullable(),
  files: z.number(),
  issues: z.number(),
  severity: z.enum(SEVERITIES),
});

/** Returns the recorded runs, oldest first. A damaged line is passed over. */
export function readDriftRuns(dataDir: string): DriftRun[] {
  return [...readRecords(runsFile(dataDir), driftRun)];
}

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import { sumOf } from '../core/lists.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { appendRecord } from '../journal/records.ts';
import { type DriftReport, type Severity, worstSeverity } from './report.ts';

export interface DriftRun {
  at: string;
  /** The file is null for a run on the whole repository, and only those runs make a trend. */
  file: string | null;
  files: number;
  issues: number;
  severity: Severity;
}

/** About 2,000 runs fit in this size. Past it, the older half goes. */
const LARGEST_BYTES = 256 * 1024;

export function runsFile(dataDir: string): string {
  return join(dataDir, 'drift.jsonl');
}

/** Adds a line for this run. Returns false where it cannot be written, as in a read-only checkout. */
export function recordDriftRun(dataDir: string, reports: readonly DriftReport[], file?: string): boolean {
  const run: DriftRun = {
    at: new Date().toISOString(),
    file: file ?? null,
    files: reports.length,
    issues: sumOf(reports, ({ issues }) => issues.length),
    severity: worstSeverity(reports) ?? 'low',
  };
  const path = runsFile(dataDir);
  try {
    appendRecord(path, run);
    if (statSync(path).size > LARGEST_BYTES) dropOlderHalf(path);
    return true;
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'ENOSPC', 'EDQUOT', 'EEXIST', 'ENOTDIR', 'EISDIR')) return false;
    throw error;
  }
}

function dropOlderHalf(path: string): void {
  const text = readIfPresent(path) ?? '';
  replaceFile(path, text.slice(text.indexOf('\n', text.length / 2) + 1));
}

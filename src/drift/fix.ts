import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../files/write.ts';
import { checkDrift } from './check.ts';
import type { DriftReport, Fix } from './report.ts';
import { isInside } from './repository/checkout.ts';

interface AppliedFix extends Fix {
  file: string;
  line: number;
}

export interface FixResult {
  fixed: AppliedFix[];
  /** The reports come from a fresh check, so they show what is left. */
  reports: DriftReport[];
}

/** Makes the certain fixes in the working tree of the checkout, and changes no other byte. It commits nothing. */
export async function fixDrift(root: string, file?: string): Promise<FixResult> {
  const reports = await checkDrift(root, file);
  const fixed = reports.filter((report) => !isInside(report.file, '..')).flatMap((report) => fixFile(root, report));
  return { fixed, reports: fixed.length > 0 ? await checkDrift(root, file) : reports };
}

function fixFile(root: string, { file, issues }: DriftReport): AppliedFix[] {
  const fixes = issues.flatMap(({ fix, line }) => (fix ? [{ file, line, ...fix }] : []));
  if (fixes.length === 0) return [];
  const path = join(root, file);
  const text = readFileSync(path, 'utf8');
  const bom = text.startsWith('\ufeff') ? '\ufeff' : '';
  const lines = text.slice(bom.length).split(/(?<=\n|\r(?!\n))/);
  const applied: AppliedFix[] = [];
  // Fixes are made from the end, so that one does not shift the column of the next.
  for (const fix of fixes.toReversed()) {
    const line = lines[fix.line - 1] ?? '';
    const start = fix.column - 1;
    if (!line.startsWith(fix.from, start)) continue;
    lines[fix.line - 1] = line.slice(0, start) + fix.to + line.slice(start + fix.from.length);
    applied.unshift(fix);
  }
  const { mode } = statSync(path);
  replaceFile(path, bom + lines.join(''));
  chmodSync(path, mode);
  return applied;
}

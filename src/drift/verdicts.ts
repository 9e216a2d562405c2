import { join } from 'node:path';
import { parseObject } from '../core/json.ts';
import type { DriftClaim, DriftVerdict } from '../core/schema/drift.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { type DriftIssue, type DriftReport, severityOf } from './report.ts';
import { isInside } from './repository/checkout.ts';

/** Past this many verdicts, the oldest are forgotten. */
const MOST_KEPT = 5000;
/** One run judges at most this many findings, so that the agent can look into each. */
const MOST_JUDGED = 100;

function verdictsFile(dataDir: string): string {
  return join(dataDir, 'drift-verdicts.json');
}

/** Returns the remembered verdicts, oldest first. A damaged file holds none, so its findings are only judged again. */
export function readVerdicts(dataDir: string): DriftVerdict[] {
  const stored = parseObject(readIfPresent(verdictsFile(dataDir)) ?? '') ?? {};
  return Object.entries(stored).flatMap(([fingerprint, real]) =>
    typeof real === 'boolean' ? [{ fingerprint, real }] : [],
  );
}

export function saveVerdicts(dataDir: string, verdicts: readonly DriftVerdict[]): void {
  const kept = [...readVerdicts(dataDir), ...verdicts].slice(-MOST_KEPT);
  const stored = Object.fromEntries(kept.map(({ fingerprint, real }) => [fingerprint, real]));
  replaceFile(verdictsFile(dataDir), `${JSON.stringify(stored)}\n`);
}

/** Confirms or dismisses each likely finding that has a verdict. No verdict touches a proved one. */
export function applyVerdicts(reports: readonly DriftReport[], verdicts: readonly DriftVerdict[]): DriftReport[] {
  const isReal = new Map(verdicts.map(({ fingerprint, real }) => [fingerprint, real]));
  return reports.map((report) => {
    const issues = report.issues.flatMap((issue): DriftIssue[] => {
      if (issue.confidence !== 'likely' || !isReal.has(issue.fingerprint)) return [issue];
      return isReal.get(issue.fingerprint) ? [{ ...issue, confidence: 'confirmed' }] : [];
    });
    return { ...withIssues(report, issues), dismissed: report.dismissed + report.issues.length - issues.length };
  });
}

/** Keeps the findings that ctxd may act on with nobody watching. */
export function withoutLikely(reports: readonly DriftReport[]): DriftReport[] {
  return reports.map((report) =>
    withIssues(
      report,
      report.issues.filter(({ confidence }) => confidence !== 'likely'),
    ),
  );
}

/** Returns the likely findings for one run. An agent cannot read a file outside the checkout. */
export function claimsToJudge(reports: readonly DriftReport[]): DriftClaim[] {
  const claims = reports
    .filter(({ file }) => !isInside(file, '..'))
    .flatMap(({ file, issues }) =>
      issues
        .filter(({ confidence }) => confidence === 'likely')
        .map(({ fingerprint, line, description, evidence }) => ({ fingerprint, file, line, description, evidence })),
    );
  return claims.slice(0, MOST_JUDGED);
}

function withIssues(report: DriftReport, issues: DriftIssue[]): DriftReport {
  return { ...report, severity: severityOf(issues.length), issues };
}

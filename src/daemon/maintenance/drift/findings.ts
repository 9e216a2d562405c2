import type { Drift } from '../../../core/schema/drift.ts';
import { oneLine } from '../../../core/text.ts';
import { type DriftIssue, type DriftReport, worstSeverity } from '../../../drift/report.ts';
import { sha256 } from '../../../files/hash.ts';

export interface DriftFinding extends DriftIssue {
  file: string;
  /** The key stays the same for as long as the file makes the same wrong claim, on whichever line. */
  key: string;
}

const LINES_SHOWN = 100;

export function findingsIn(reports: readonly DriftReport[]): DriftFinding[] {
  return reports.flatMap(({ file, issues }) =>
    issues.map((issue) => {
      const key = sha256(`${file}\0${issue.type}\0${issue.description}`);
      return { ...issue, file, key: key.slice(0, 10) };
    }),
  );
}

export function keysOf(findings: readonly DriftFinding[]): string[] {
  return [...new Set(findings.map(({ key }) => key))];
}

export function without(findings: readonly DriftFinding[], keys: readonly string[]): DriftFinding[] {
  const known = new Set(keys);
  return findings.filter(({ key }) => !known.has(key));
}

/** Lists findings for a commit message or a prompt. */
export function findingList(findings: readonly DriftFinding[]): string {
  const lines = findings
    .slice(0, LINES_SHOWN)
    .map(
      ({ file, line, description, evidence }) => `- ${oneLine(`${file}:${line}: ${description}. ${evidence}.`, 400)}`,
    );
  const more = findings.length > LINES_SHOWN ? [`- and ${findings.length - LINES_SHOWN} more`] : [];
  return [...lines, ...more].join('\n');
}

/** Returns what is known after a check. Whatever was remembered about findings that are gone is forgotten. */
export function driftAfter(previous: Drift | null, reports: readonly DriftReport[]): Drift | null {
  const severity = worstSeverity(reports);
  if (severity === null) return null;
  const findings = findingsIn(reports);
  const present = new Set(keysOf(findings));
  const isPresent = (key: string): boolean => present.has(key);
  const serious = findingsIn(reports.filter((report) => report.severity !== 'low'));
  return {
    severity,
    issues: findings.length,
    files: [...new Set(findings.map(({ file }) => file))],
    told: keysOf(serious).sort(),
    tried: previous?.tried.filter(isPresent) ?? [],
    fix: previous?.fix?.resolves.some(isPresent) ? previous.fix : null,
    errand: previous?.errand ?? null,
  };
}

export type IssueType = 'stale-path' | 'wrong-version' | 'missing-module' | 'dead-rule';

/** From the mildest to the worst. */
export const SEVERITIES = ['low', 'medium', 'high'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** A replacement within one line. `column` counts UTF-16 units from 1, after any BOM. */
export interface Fix {
  column: number;
  from: string;
  to: string;
}

export interface DriftIssue {
  type: IssueType;
  description: string;
  evidence: string;
  line: number;
  /** Null unless the right text is certain. */
  fix: Fix | null;
}

export interface DriftReport {
  /** Relative to the checkout. */
  file: string;
  severity: Severity;
  /** Null where git cannot tell: the file is not committed, or the clone is too shallow. */
  lastUpdated: string | null;
  staleDays: number | null;
  issues: DriftIssue[];
}

export const INSTRUCTION_FILE = /(^|\/)(CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md$/;

const MOST_FOR_LOW = 2;
const MOST_FOR_MEDIUM = 5;

export function severityOf(issues: number): Severity {
  if (issues > MOST_FOR_MEDIUM) return 'high';
  return issues > MOST_FOR_LOW ? 'medium' : 'low';
}

/** The worst severity among the files that have issues, or null if none has. */
export function worstSeverity(reports: readonly DriftReport[]): Severity | null {
  const most = Math.max(0, ...reports.map((report) => report.issues.length));
  return most === 0 ? null : severityOf(most);
}

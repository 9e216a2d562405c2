import { sumOf } from '../core/lists.ts';
import { count, oneLine } from '../core/text.ts';

export type IssueType = 'stale-path' | 'wrong-version' | 'missing-module' | 'dead-rule';

/** Git or a manifest shows a `proved` finding. The words alone suggest a `likely` one, until an agent has `confirmed` it. */
export type Confidence = 'proved' | 'confirmed' | 'likely';

/** The mildest comes first. */
export const SEVERITIES = ['low', 'medium', 'high'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** A fix stays within one line. `column` counts UTF-16 units from 1, after any BOM. */
export interface Fix {
  column: number;
  from: string;
  to: string;
}

export interface DriftIssue {
  type: IssueType;
  confidence: Confidence;
  /** The fingerprint lasts for as long as the line keeps its text, wherever in the file that moves. */
  fingerprint: string;
  description: string;
  evidence: string;
  line: number;
  /** There is a fix only where the right text is certain. */
  fix: Fix | null;
}

export interface DriftReport {
  /** The path is relative to the checkout. */
  file: string;
  severity: Severity;
  /** The date is null where git cannot tell: the file is not committed, or the clone is too shallow. */
  lastUpdated: string | null;
  staleDays: number | null;
  issues: DriftIssue[];
  /** An agent has judged this many more findings not to be real. */
  dismissed: number;
}

export const INSTRUCTION_FILE = /(^|\/)(CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md$/;

const MOST_FOR_LOW = 2;
const MOST_FOR_MEDIUM = 5;

export function severityOf(issues: number): Severity {
  if (issues > MOST_FOR_MEDIUM) return 'high';
  return issues > MOST_FOR_LOW ? 'medium' : 'low';
}

export function worstSeverity(reports: readonly DriftReport[]): Severity | null {
  const most = Math.max(0, ...reports.map((report) => report.issues.length));
  return most === 0 ? null : severityOf(most);
}

export function formatReports(reports: readonly DriftReport[]): string {
  if (reports.length === 0) return 'No CLAUDE.md, AGENTS.md or GEMINI.md here. To check another file: ctxd drift FILE';
  const issues = reports.flatMap((report) => report.issues);
  const fixable = issues.filter((issue) => issue.fix).length;
  const total = `${issues.length > 0 ? count(issues.length, 'issue') : 'No drift'} in ${count(reports.length, 'file')}.`;
  const next = fixable > 0 ? ` --fix can fix ${fixable}.` : '';
  const likely = issues.filter(({ confidence }) => confidence === 'likely').length;
  const unjudged = likely > 0 ? ` --agent NAME can judge the ${likely} likely.` : '';
  const dismissed = sumOf(reports, (report) => report.dismissed);
  const judged = dismissed > 0 ? ` An agent dismissed ${count(dismissed, 'finding')}.` : '';
  return [...reports.flatMap(formatReport), '', total + next + unjudged + judged].join('\n');
}

/** Returns one workflow command for each issue, which GitHub Actions shows on its line. */
export function formatAnnotations(
  reports: readonly DriftReport[],
  isFailure: (report: DriftReport) => boolean,
): string[] {
  return reports.flatMap((report) => {
    const level = isFailure(report) ? 'error' : 'warning';
    const file = report.file.replace(/[%\r\n:,]/g, encodeURIComponent);
    return report.issues.map(({ type, line, description, evidence }) => {
      const message = `${description}. ${evidence}.`.replace(/[%\r\n]/g, encodeURIComponent);
      return `::${level} file=${file},line=${line},title=${type}::${message}`;
    });
  });
}

function formatReport({ file, severity, lastUpdated, staleDays, issues }: DriftReport): string[] {
  const state = issues.length > 0 ? `${count(issues.length, 'issue')}, severity ${severity}` : 'no drift';
  const known = lastUpdated !== null && staleDays !== null;
  const age = known
    ? `last updated ${lastUpdated.slice(0, 10)}, ${count(staleDays, 'day')} ago`
    : 'last update unknown';
  const lines = issues.flatMap(({ line, type, confidence, description, evidence }) => [
    `  ${oneLine(file)}:${line}  ${type}  ${oneLine(description)}`,
    `      ${oneLine(evidence, 400)} (${confidence})`,
  ]);
  return [`${oneLine(file)}: ${state} (${age})`, ...lines];
}

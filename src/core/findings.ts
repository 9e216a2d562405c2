import type { Draft } from './feature.ts';
import type { Finding } from './outcome.ts';
import type { Team } from './team.ts';
import { oneLine } from './text.ts';

export function blocking(findings: readonly Finding[], team: Team): Finding[] {
  return findings.filter(({ priority }) => team.autoCritic.blockOn.includes(priority));
}

export function findingLine({ priority, title, file, line }: Finding): string {
  const place = file === null ? '' : ` (${oneLine(file)}${line === null ? '' : `:${line}`})`;
  return `[${priority}] ${oneLine(title)}${place}`;
}

/** The feature that would put a finding right. */
export function fixFor(finding: Finding): Draft {
  const behavior = `This review finding no longer holds: ${findingLine(finding)}`;
  return { behavior, kind: 'fix', notes: finding.body ? [finding.body] : [] };
}

export function findingText(finding: Finding): string {
  return `- ${findingLine(finding)}\n${finding.body.replace(/^/gm, '  ')}`.trimEnd();
}

/** Gravest first. Two that say the same of the same place become one, with the graver priority and both explanations. */
export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const merged: Finding[] = [];
  const byFile = new Map<string | null, Finding[]>();
  for (const finding of findings.toSorted(byPriorityAndPlace)) {
    const neighbours = byFile.get(finding.file) ?? [];
    byFile.set(finding.file, neighbours);
    const twin = neighbours.find((other) => isSameFinding(finding, other));
    if (!twin) {
      const copy = { ...finding };
      neighbours.push(copy);
      merged.push(copy);
    } else if (!twin.body.includes(finding.body)) twin.body = `${twin.body}\n\n${finding.body}`.trim();
  }
  return merged;
}

function byPriorityAndPlace(a: Finding, b: Finding): number {
  return (
    a.priority.localeCompare(b.priority) || (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0)
  );
}

/** One title may add words to the other's, but no more than that: a wrong merge hides a fault. */
function isSameFinding(a: Finding, b: Finding): boolean {
  if (a.line !== b.line) return false;
  const [ours, theirs] = [wordsOf(a.title), wordsOf(b.title)];
  const covers = (words: string[], others: string[]): boolean =>
    others.length > 0 && others.every((word) => words.includes(word));
  return a.title === b.title || covers(ours, theirs) || covers(theirs, ours);
}

function wordsOf(title: string): string[] {
  return title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

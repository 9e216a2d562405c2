import type { Draft } from './schema/feature.ts';
import type { Finding } from './schema/outcome.ts';
import type { Team } from './team.ts';
import { oneLine } from './text.ts';

export function blocking(findings: readonly Finding[], team: Team): Finding[] {
  return findings.filter(({ priority }) => team.autoCritic.blockOn.includes(priority));
}

export function findingLine({ priority, title, file, line }: Finding): string {
  const place = file === null ? '' : ` (${oneLine(file)}${line === null ? '' : `:${line}`})`;
  return `[${priority}] ${oneLine(title)}${place}`;
}

/** Drafts the feature that would put a finding right. */
export function fixFor(finding: Finding): Draft {
  const behavior = `This review finding no longer holds: ${findingLine(finding)}`;
  return { behavior, kind: 'fix', notes: finding.body ? [finding.body] : [] };
}

export function findingText(finding: Finding): string {
  return `- ${findingLine(finding)}\n${finding.body.replace(/^/gm, '  ')}`.trimEnd();
}

/** Gravest first. Two that say the same of the same line become one, with the graver priority and both explanations. */
export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const merged: Finding[] = [];
  const byPlace = new Map<string, { finding: Finding; words: string[] }[]>();
  for (const { ...finding } of findings.toSorted(byPriorityAndPlace)) {
    const place = JSON.stringify([finding.file, finding.line]);
    const neighbours = byPlace.get(place) ?? [];
    byPlace.set(place, neighbours);
    const words = finding.title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [finding.title];
    const twin = neighbours.find((other) => saySame(words, other.words))?.finding;
    if (!twin) {
      neighbours.push({ finding, words });
      merged.push(finding);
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
function saySame(ours: string[], theirs: string[]): boolean {
  return ours.every((word) => theirs.includes(word)) || theirs.every((word) => ours.includes(word));
}

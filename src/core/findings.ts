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

export function findingText(finding: Finding): string {
  return `- ${findingLine(finding)}\n${finding.body.replace(/^/gm, '  ')}`.trimEnd();
}

import { findingText } from '../../core/findings.ts';
import type { Finding, OutcomeOf } from '../../core/schema/outcome.ts';
import { count, listed, oneLine } from '../../core/text.ts';

export function reviewText(
  { findings, leftOut, parts }: Omit<OutcomeOf<'reviewed'>, 'type'>,
  vetoes: Finding[],
): string {
  const extent = parts > 1 ? ` in ${parts} parts` : '';
  const verdict =
    findings.length === 0
      ? `No findings${extent}.`
      : `${count(findings.length, 'finding')}${extent}, ${vetoes.length || 'none'} blocking.`;
  const unseen = leftOut.map(({ path, reason }) => `${oneLine(path)} (${reason})`);
  const leftOutLines = unseen.length > 0 ? [`Left out: ${listed(unseen)}.`] : [];
  return [...findings.map(findingText), ...leftOutLines, verdict].join('\n');
}

export function suggestedText(ids: string[]): string {
  return `Suggested ${listed(ids)}. See one with \`ctxd show ${ids[0]}\`, and queue it with \`ctxd approve ${ids[0]}\`.`;
}

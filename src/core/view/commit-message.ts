import type { Spec } from '../schema/feature.ts';
import { oneLine, plain } from '../text.ts';

const SUBJECT_LENGTH = 100;
const BODY_LENGTH = 4000;

export function commitMessage(spec: Spec, template: string): string {
  // Your own "fixes #12" closes that issue, as in any commit of yours. In a task list the words may be anyone's.
  const behavior = spec.origin ? withoutClosing(spec.behavior) : spec.behavior;
  const values: Record<string, string> = { id: spec.id, kind: spec.kind, behavior: behavior.split('\n')[0] ?? '' };
  const filled = template.replace(/\{(\w+)\}/g, (all, name: string) => values[name] ?? all);
  // The template may supply the keyword, as "{kind}: {behavior}" does for a fix.
  const heading = spec.origin ? closingOnlyAsIn(template, filled) : filled;
  const subject = oneLine(heading, SUBJECT_LENGTH);
  // Indented, so that no line of the behaviour can be read as a trailer or as the start of a patch.
  const body = subject.includes(behavior) ? '' : plain(behavior.slice(0, BODY_LENGTH)).replace(/^(?=.)/gm, '    ');
  const command = plain(spec.verification ?? '')
    .trim()
    .replace(/\s*\n\s*/g, ' ');
  const text = closingOnlyAsIn(`${heading}\n${behavior}`, [subject, body].filter(Boolean).join('\n\n'));
  return `${text}\n\nCtxd-Feature: ${spec.id}\nCtxd-Verified-By: ${command}\n`;
}

/** GitHub's keywords, and any way to name an issue after one. */
const KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+/;
const ISSUE = /(?:[\w./-]*#|GH-|https?:\S+\/issues\/)\d+/;
const CLOSING = new RegExp(`(${KEYWORD.source})(${ISSUE.source})`, 'gi');

/** The phrases in a commit message that close an issue once it is merged. */
export function closingPhrases(message: string): string[] {
  return message.match(CLOSING) ?? [];
}

/** `fixes (#12)` still links to the issue, and does not close it. */
export function withoutClosing(text: string): string {
  return text.replace(CLOSING, '$1($2)');
}

/** For a text that may have been cut: `fixes #123` cut to `fixes #12` would close another issue. */
export function closingOnlyAsIn(whole: string, part: string): string {
  const meant = closingPhrases(whole);
  return part.replace(CLOSING, (phrase) => (meant.includes(phrase) ? phrase : withoutClosing(phrase)));
}

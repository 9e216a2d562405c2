import { closingOnlyAsIn, withoutClosing } from './closing.ts';
import type { Spec } from './feature.ts';
import { oneLine, plain } from './text.ts';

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

import type { Spec } from './feature.ts';
import { oneLine, plain } from './text.ts';

const SUBJECT_LENGTH = 100;
const BODY_LENGTH = 4000;

export function commitMessage(spec: Spec, template: string): string {
  const values: Record<string, string> = { id: spec.id, kind: spec.kind, behavior: spec.behavior.split('\n')[0] ?? '' };
  const subject = oneLine(
    template.replace(/\{(\w+)\}/g, (all, name: string) => values[name] ?? all),
    SUBJECT_LENGTH,
  );
  // Indented, so that no line of the behaviour can be read as a trailer or as the start of a patch.
  const body = subject.includes(spec.behavior)
    ? ''
    : plain(spec.behavior.slice(0, BODY_LENGTH)).replace(/^(?=.)/gm, '    ');
  const command = plain(spec.verification ?? '')
    .trim()
    .replace(/\s*\n\s*/g, ' ');
  return `${[subject, body, `Ctxd-Feature: ${spec.id}\nCtxd-Verified-By: ${command}`].filter(Boolean).join('\n\n')}\n`;
}

import { createHash } from 'node:crypto';
import type { Feature } from '../core/machine/state.ts';
import { Draft, type Origin, type Spec } from '../core/schema/feature.ts';
import { draftFor } from '../core/view/feature-list.ts';

const FIELDS = Draft.keyof().options.filter((name) => name !== 'id' && name !== 'notes');
const DIGEST_LENGTH = 11;

export function digest(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length < DIGEST_LENGTH ? text : createHash('sha1').update(text).digest('base64').slice(0, DIGEST_LENGTH);
}

/** Returns what is remembered of an entry. An empty field is the same as none. */
export function digestsOf(draft: Draft): Pick<Origin, 'fields' | 'notes'> {
  const fields: Origin['fields'] = {};
  for (const name of FIELDS) {
    const value = draft[name] ?? false;
    if (value !== false && !(Array.isArray(value) && value.length === 0)) fields[name] = digest(value);
  }
  return { fields, notes: (draft.notes ?? []).map(digest) };
}

/**
 * Returns the feature with the entry's edits. Only what changed in the file since the last import counts, so that `ctxd
 * edit` and `ctxd note` are not undone. With no last import to compare with, what the entry gives counts.
 */
export function mergeEdits(spec: Spec, entry: Draft, last: Origin | undefined): Draft {
  const current = draftFor(spec);
  const { fields } = digestsOf(entry);
  const edited = FIELDS.filter((name) => (last ? fields[name] !== last.fields[name] : entry[name] !== undefined));
  const edits = Object.fromEntries(edited.map((name) => [name, entry[name]]));
  return { ...current, ...edits, notes: mergedNotes(current.notes, entry.notes ?? [], last) };
}

/** Tells whether an agent or a verifier has worked from the feature's words. */
export function hasStarted({ status, attempts, commit, soFar }: Feature): boolean {
  const wasProved = status.state === 'blocked' && status.reason === 'already_green';
  const worked = attempts > 0 || commit !== null || soFar.work !== null || wasProved;
  return worked || status.state === 'active' || status.state === 'passing';
}

function mergedNotes(current: string[], given: string[], last: Origin | undefined): string[] {
  // Notes after the file's last one were added since it was written.
  if (!last) return given.every((note, index) => note === current[index]) ? current : given;
  if (given.map(digest).join() === last.notes.join()) return current;
  const fromFile = new Set([...last.notes, ...given.map(digest)]);
  return [...given, ...current.filter((note) => !fromFile.has(digest(note)))];
}

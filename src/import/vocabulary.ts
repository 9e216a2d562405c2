import { isObject } from '../core/json.ts';
import type { Draft } from '../core/schema/feature.ts';
import type { ListEntry } from '../core/schema/task-list.ts';
import { oneLine } from '../core/text.ts';
import { looksLikeCommand } from './command.ts';
import { EntryError, type Fields, type Reading, textOf, warningAbout } from './fields.ts';

export const STATUS_FIELDS = ['status', 'state'];
export const DONE_FIELDS = ['passes', 'passing', 'passed', 'done', 'completed', 'claimedDone'];
export const DEPENDENCY_FIELDS = ['dependsOn', 'dependencies', 'deps', 'blockedBy'];

const DONE = 'true yes pass passed passes passing done complete completed closed verified'.split(' ');
const DROPPED = ['cancelled', 'canceled', 'tombstone', 'deleted', 'wontfix', 'wontdo', 'notplanned', 'duplicate'];
const OPEN = /^$|^(not|un|in|to)|pending|open|active|planned|fail|false|review|progress|ready|backlog|new|draft/;
const HELD = ['blocked', 'deferred', 'onhold'];
const PRIORITIES = new Map(
  Object.entries({ critical: 0, urgent: 0, highest: 0, high: 1, medium: 2, normal: 2, low: 3 }),
);

/** Makes an entry of each object, unless its status says that it was cancelled. */
export function readEach(
  format: Reading['format'],
  objects: readonly Fields[],
  draftOf: (fields: Fields) => Draft,
  statusOf = (fields: Fields): string | undefined => fields.text(...STATUS_FIELDS),
): Reading & { warnings: string[] } {
  const entries: Reading['entries'] = [];
  const leftOut: string[] = [];
  const held: string[] = [];
  const unclear: string[] = [];
  const unranked: string[] = [];
  for (const fields of objects) {
    const status = keywordOf(statusOf(fields));
    const draft = draftOf(fields);
    const name = draft.id ?? fields.where;
    if (DROPPED.includes(status)) {
      leftOut.push(name);
      continue;
    }
    if (draft.behavior.trim() === '') {
      throw new EntryError(fields.where, 'it does not say what to build. Give it a behavior, title or description.');
    }
    if (HELD.includes(status)) held.push(name);
    const claimedDone = DONE.includes(status) || DONE.includes(keywordOf(String(fields.get(...DONE_FIELDS))));
    if (!claimedDone && !HELD.includes(status) && !OPEN.test(status)) {
      unclear.push(`${name} is "${oneLine(status, 30)}"`);
    }
    const priority = fields.text('priority');
    if (priority && draft.priority === undefined) unranked.push(`${name} has "${oneLine(priority, 30)}"`);
    entries.push({ where: fields.where, draft: { ...draft, claimedDone } });
  }
  const warnings = [
    ...warningAbout(leftOut, 'Left out as cancelled or deleted'),
    ...warningAbout(held, 'Blocked or deferred in the file, but queued here unless you `ctxd block` it'),
    ...warningAbout(unclear, 'A status that ctxd does not know counts as not done'),
    ...warningAbout(unranked, 'A priority that ctxd does not know counts as none'),
  ];
  return { format, entries, leftOut, warnings };
}

/** Reduces `Not started`, `not_started` and `✅ Done.` to the letters that carry their meaning. */
export function keywordOf(text = ''): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Lower goes first. A number stays as it is; `P1` and `high` are 1. */
export function priorityOf(fields: Fields): number | undefined {
  const word = fields.text('priority')?.normalize('NFKC').toLowerCase() ?? '';
  if (word !== '' && Number.isFinite(Number(word))) return Number(word);
  const number = /^p?(\d{1,9})(?!\w)/.exec(word)?.[1];
  return number === undefined ? PRIORITIES.get(keywordOf(word)) : Number(number);
}

/** Ids may be given as a list, as objects that have an id, or as text with commas. */
export function dependenciesOf(fields: Fields): string[] {
  const given = fields.get(...DEPENDENCY_FIELDS);
  const items = typeof given === 'string' ? given.split(',') : fields.list(...DEPENDENCY_FIELDS);
  return items.flatMap((item) => textOf(isObject(item) ? item.id : item) ?? []);
}

/** Has each entry wait for the one before. Numbers may start again in each phase, so a repeated id gets a suffix. */
export function inOrder(entries: readonly ListEntry[]): ListEntry[] {
  const seen = new Map<string, number>();
  let previous: string[] = [];
  return entries.map((entry) => {
    const stem = entry.draft.id ?? 'task';
    const times = (seen.get(stem) ?? 0) + 1;
    seen.set(stem, times);
    const id = times === 1 ? stem : `${stem}_${times}`;
    const dependsOn = previous;
    previous = [id];
    return { ...entry, draft: { ...entry.draft, id, dependsOn } };
  });
}

/** A title alone is often too short to test, and a description alone hard to find in a list. */
export function behaviorOf(title = '', description = ''): string {
  if (description.startsWith(title)) return description;
  return description === '' ? title : `${title}: ${description}`;
}

/** Returns the command of an entry, or else what it says about checking, as notes. */
export function verificationOf(fields: Fields): { verification?: string; notes: string[] } {
  const given = fields.get('verification');
  const isCommand = typeof given === 'string' && looksLikeCommand(given);
  return isCommand ? { verification: given, notes: [] } : { notes: fields.notes('verification') };
}

export function proseWarnings(objects: readonly Fields[]): string[] {
  const prose = objects.filter((fields) => {
    const given = fields.text('verification');
    return given !== undefined && !looksLikeCommand(given);
  });
  return warningAbout(
    prose.map((fields) => fields.text('id') ?? fields.where),
    'The verification reads as prose, or checks nothing, so it is a note and will not be run; `ctxd edit ID --verify CMD` sets a command',
  );
}

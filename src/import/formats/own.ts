import * as z from 'zod';
import { Draft } from '../../core/schema/feature.ts';
import { EntryError, type Fields, nameSet, type Reading, shown, textOf, warningAbout } from '../fields.ts';
import {
  DEPENDENCY_FIELDS,
  DONE_FIELDS,
  dependenciesOf,
  priorityOf,
  proseWarnings,
  readEach,
  STATUS_FIELDS,
  verificationOf,
} from '../vocabulary.ts';

const BEHAVIORS = ['behavior', 'behaviour'];
/** `ctxd status --json` tells these of a feature's progress, and an import does not believe them. */
const PROGRESS = ['phase', 'attempts', 'commit', 'costUsd', 'costComplete', 'approved', 'since', 'blocked', 'evidence'];
const KNOWN = nameSet([
  ...Object.keys(Draft.shape),
  ...BEHAVIORS,
  ...STATUS_FIELDS,
  ...DONE_FIELDS,
  ...DEPENDENCY_FIELDS,
  ...PROGRESS,
  'hiddenPins',
]);

const Path = z.string().refine((path) => !/^\/|(^|\/)(\.\.|\.git)(\/|$)|^\.?$|\0/.test(path), {
  error: 'a pin must be a path inside the repository',
});
const Settings = Draft.pick({ kind: true, expect: true, allow: true, scope: true, agent: true, source: true }).extend({
  pin: z.array(Path).optional(),
  hidden: z.array(Path).optional(),
});

export function isOwn(fields: Fields): boolean {
  return fields.has(...BEHAVIORS);
}

export function readOwn(objects: readonly Fields[]): Reading {
  const reading = readEach('ctxd', objects, draftOf);
  const unnamed = new Map(objects.map((fields) => [fields.where, Number(fields.get('hiddenPins')) || undefined]));
  const unknownFields = objects.flatMap((fields) =>
    fields.namesBesides(KNOWN).map((name) => `${name} in ${fields.where}`),
  );
  return {
    ...reading,
    entries: reading.entries.map((entry) => ({ ...entry, unnamedPins: unnamed.get(entry.where) })),
    warnings: [
      ...reading.warnings,
      ...proseWarnings(objects.filter((fields) => !isExported(fields))),
      ...warningAbout(unknownFields, 'A field that ctxd does not know is kept as a note'),
    ],
  };
}

/** ctxd always writes these three, and a verification that it wrote is a command however it looks. */
function isExported(fields: Fields): boolean {
  return fields.has('kind') && fields.has('state') && fields.has('priority');
}

function draftOf(fields: Fields): Draft {
  const behavior = fields.get(...BEHAVIORS) ?? fields.text('title', 'description') ?? '';
  if (typeof behavior !== 'string') {
    throw new EntryError(fields.where, `behavior must be text, not ${shown(behavior)}.`);
  }
  const { verification, notes } = commandOf(fields);
  const given = fields.list('notes');
  const ownNotes = given.every((note) => typeof note === 'string') ? given : fields.notes('notes');
  return {
    ...readSettings(fields),
    id: fields.text('id'),
    behavior,
    verification,
    dependsOn: fields.has(...DEPENDENCY_FIELDS) ? dependenciesOf(fields) : undefined,
    priority: ownPriority(fields),
    notes: [...ownNotes, ...notes, ...fields.notes(...fields.namesBesides(KNOWN))],
  };
}

function commandOf(fields: Fields): { verification?: string; notes: string[] } {
  const given = fields.get('verification');
  // YAML reads the commands `true` and `false` as booleans.
  const isCommand = typeof given === 'boolean' || (typeof given === 'string' && isExported(fields));
  if (isCommand) return { verification: String(given), notes: [] };
  if (typeof given !== 'number') return verificationOf(fields);
  throw new EntryError(fields.where, `verification must be a command, not ${shown(given)}.`);
}

function ownPriority(fields: Fields): number | undefined {
  const given = fields.get('priority');
  const priority = priorityOf(fields);
  if (given === undefined || priority !== undefined) return priority;
  throw new EntryError(fields.where, `priority must be a number, not ${shown(given)}.`);
}

function readSettings(fields: Fields): z.infer<typeof Settings> {
  const list = (name: string): unknown => (fields.has(name) ? fields.list(name) : undefined);
  const text = (name: string): unknown => fields.get(name) ?? (fields.has(name) ? null : undefined);
  const given = {
    kind: textOf(fields.get('kind'))?.toLowerCase(),
    expect: text('expect'),
    agent: text('agent'),
    source: text('source'),
    pin: list('pin'),
    hidden: list('hidden'),
    allow: list('allow'),
    scope: list('scope'),
  };
  // Most entries have none, and a list may have thousands of entries.
  if (Object.values(given).every((value) => value === undefined)) return {};
  const { data } = Settings.safeParse(given);
  if (data) return data;
  const [issue] = Settings.safeParse(given, { reportInput: true }).error?.issues ?? [];
  throw new EntryError(fields.where, `${String(issue?.path[0])} is ${shown(issue?.input)}: ${issue?.message}.`);
}

import { UsageError } from '../core/errors.ts';
import { assertRoomFor, assertValid, problemWith, specOf } from '../core/machine/specs.ts';
import { type Feature, type State, withSuperseded } from '../core/machine/state.ts';
import type { Draft, Origin, Spec } from '../core/schema/feature.ts';
import type { Imported, ListEntry, TaskList } from '../core/schema/task-list.ts';
import type { Team } from '../core/team.ts';
import { oneLine } from '../core/text.ts';
import { draftFor } from '../core/view/feature-list.ts';
import { type Reading, warningAbout, withWarnings } from './fields.ts';
import { assignIds } from './ids.ts';
import { areAlike } from './likeness.ts';
import { earlierList, isTracked, matchEntries, unmatched } from './match.ts';
import { digest, digestsOf, hasStarted, mergeEdits } from './merge.ts';

/** A step says what is to become of one entry. The spec's pins are still to be captured, from the paths in the draft. */
export interface Step {
  change: Imported['change'];
  entry: ListEntry;
  draft: Draft;
  spec: Spec;
  before?: Feature;
}

/** Decides a whole import, or throws. It reads no file and changes nothing. */
export function planImport(current: State, list: TaskList, team: Team, warnings: string[]): Step[] {
  // An entry whose feature was superseded would otherwise be queued again, and undo what replaced it.
  const state = withSuperseded(current);
  const earlier = earlierList(state, list);
  const matches = matchEntries(state, list, earlier);
  const listId = earlier?.id ?? `list-${state.seq}`;
  const steps = [...assignIds(state, list, matches, warnings)].map(([entry, draft]): Step => {
    const key = entry.draft.id ?? null;
    const origin: Origin = {
      list: listId,
      format: list.format,
      file: list.file,
      title: list.title,
      key,
      ...digestsOf(draft),
    };
    const before = matches.get(entry);
    if (before) return planRevision(state, before, { entry, draft, origin }, team);
    // The context is not remembered, so an edited overview or an absent parent is no edit of the entry.
    const context = entry.context ?? list.context;
    const whole = context ? { ...draft, notes: [...(draft.notes ?? []), context] } : draft;
    return { change: 'added', entry, draft: whole, spec: { ...specOf(whole, team), origin } };
  });

  const having = (...changes: Step['change'][]): Step[] => steps.filter(({ change }) => changes.includes(change));
  assertRoomFor(current, having('added').length);
  assertAllValid(state, list, having('added', 'updated'), team);
  const gone = unmatched(matches, expectedIn(list, earlier?.features ?? []));
  const overwritten = having('updated').filter((step) => mayBeMistaken(step, list));
  warnings.push(
    ...warningAbout(
      having('kept').map(({ spec }) => spec.id),
      'Edited in the file, but started here, so left as it is; change it with `ctxd edit ID` or `ctxd add`',
    ),
    ...warningAbout(
      overwritten.map(({ spec, before }) => `${spec.id} was "${oneLine(before?.spec.behavior ?? '', 60)}"`),
      'Taken for an edit of a feature that was here',
    ),
    ...warningAbout(
      gone.filter(({ status }) => status.state !== 'passing').map(({ spec }) => spec.id),
      'No longer in the list, but still queued; `ctxd remove ID` drops it',
    ),
  );
  return steps;
}

/** A file that was queued box by box stays so, since reading it by its headings would queue the same work twice. */
export function asQueued(state: State, reading: Reading, file: string | null): Reading {
  const isQueued = (each: Reading): boolean => {
    const list = listOf(each, file);
    const earlier = earlierList(state, list);
    return earlier !== undefined && matchEntries(state, list, earlier).size > 0;
  };
  const { asChecklist } = reading;
  if (!asChecklist || !isQueued(asChecklist) || isQueued(reading)) return reading;
  const warning =
    'This file is already queued as a checklist, with a feature for each box, and is read that way again. ' +
    `To have it read in the ${reading.format} format, \`ctxd remove\` those features first.`;
  return withWarnings(asChecklist, [warning]);
}

export function listOf({ format, title, context, entries, leftOut = [] }: Reading, file: string | null): TaskList {
  return { format, file, title, context, entries, leftOut };
}

/** Returns the features whose absence from the file is news. An export from a tracker may be any part of it. */
function expectedIn(list: TaskList, features: Feature[]): Feature[] {
  if (list.format === 'github') return [];
  if (!isTracked(list)) return features;
  const leftOut = new Set(list.leftOut);
  return features.filter(
    ({ spec: { origin } }) => (list.file !== null && origin?.file === list.file) || leftOut.has(origin?.key ?? ''),
  );
}

export function importedBy({ change, spec }: Step): Imported {
  const { id, behavior, verification, dependsOn, claimedDone, priority, notes, source } = spec;
  return { id, behavior, verification, dependsOn, claimedDone, priority, notes, source, change };
}

interface Version {
  entry: ListEntry;
  draft: Draft & { id: string };
  origin: Origin;
}

function planRevision(state: State, before: Feature, { entry, draft, origin }: Version, team: Team): Step {
  const old = before.spec;
  const isItsList = old.origin?.list === origin.list;
  const wanted = { ...mergeEdits(old, draft, isItsList ? old.origin : undefined), id: old.id };
  // An issue's URL says more than the number in a listing without URLs.
  if (origin.format === 'github' && wanted.source?.startsWith('#')) wanted.source = old.source;
  const spec = {
    ...specOf({ ...wanted, plan: old.plan, journey: old.journey }, team),
    origin: isItsList ? { ...origin, lacking: old.origin?.lacking } : old.origin,
  };

  const started = hasStarted(before);
  const fingerprint = (each: Spec, { pin = [], hidden = [] }: Draft): string => {
    const { pins, origin, suggested, planned, groundwork, ...fields } = each;
    const dependsOn = each.dependsOn.filter((id) => state.features.has(id) || !old.dependsOn.includes(id));
    // A box is ticked, and a hidden pin named, because the work is done. Neither is an edit to tell of.
    const progress = started ? { claimedDone: null } : { pin, hidden };
    return digest(Object.entries({ ...fields, dependsOn, ...progress }).sort(([a], [b]) => a.localeCompare(b)));
  };
  const current = draftFor(old);
  // The team's default command is no edit of the file's.
  if (wanted.verification === null && old.verification === null) spec.verification = null;
  if (fingerprint(spec, wanted) === fingerprint(old, current)) {
    return { change: 'unchanged', entry, draft: current, spec: old, before };
  }
  if (started) return { change: 'kept', entry, draft: current, spec: old, before };
  return { change: 'updated', entry, draft: wanted, spec, before };
}

function assertAllValid(state: State, { file }: TaskList, steps: readonly Step[], team: Team): void {
  for (const { entry, spec } of steps) {
    const problem = problemWith(spec, team);
    if (problem) throw new UsageError(`${file ?? 'Standard input'}, ${entry.where} (${spec.id}): ${problem}`);
  }
  assertValid(
    state,
    steps.map(({ spec }) => spec),
    team,
  );
}

/** New words from another file, or wholly new ones, may have been meant as another feature. */
function mayBeMistaken({ spec, before }: Step, { file }: TaskList): boolean {
  if (!before || before.spec.behavior === spec.behavior) return false;
  return before.spec.origin?.file !== file || !areAlike(before.spec.behavior, spec.behavior);
}

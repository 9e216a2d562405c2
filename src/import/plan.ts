import { UsageError } from '../core/errors.ts';
import { assertRoomFor, assertValid, problemWith, specOf } from '../core/machine/specs.ts';
import type { Feature, State } from '../core/machine/state.ts';
import type { Draft, Origin, Spec } from '../core/schema/feature.ts';
import type { Imported, ListEntry, TaskList } from '../core/schema/task-list.ts';
import type { Team } from '../core/team.ts';
import { oneLine } from '../core/text.ts';
import { draftFor } from '../core/view/feature-list.ts';
import { earlierList } from './earlier-list.ts';
import { withIds } from './ids.ts';
import { areAlike } from './likeness.ts';
import { matchEntries, unmatched } from './match.ts';
import { digest, digestsOf, hasStarted, merged } from './merge.ts';
import { warningAbout } from './reading.ts';

/** What is to become of one entry. The spec's pins are still to be captured, from the paths in the draft. */
export interface Step {
  change: Imported['change'];
  entry: ListEntry;
  draft: Draft;
  spec: Spec;
  before?: Feature;
}

/** Decides a whole import, or throws. It reads no file and changes nothing. */
export function planImport(state: State, list: TaskList, team: Team, warnings: string[]): Step[] {
  const earlier = earlierList(state, list);
  const matches = matchEntries(state, list, earlier);
  const listId = earlier?.id ?? `list-${state.seq}`;
  const steps = [...withIds(state, list, matches, warnings)].map(([entry, draft]): Step => {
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
    if (before) return revision(state, before, { entry, draft, origin }, team);
    return { change: 'added', entry, draft, spec: { ...specOf(draft, team), origin } };
  });

  const having = (...changes: Step['change'][]): Step[] => steps.filter(({ change }) => changes.includes(change));
  assertRoomFor(state, having('added').length);
  assertAllValid(state, list, having('added', 'updated'), team);
  const gone = list.format === 'github' ? [] : unmatched(matches, earlier?.features ?? []);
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

export function importedBy({ change, spec }: Step): Imported {
  const { id, behavior, verification, dependsOn, claimedDone, priority, notes, source } = spec;
  return { id, behavior, verification, dependsOn, claimedDone, priority, notes, source, change };
}

interface Version {
  entry: ListEntry;
  draft: Draft & { id: string };
  origin: Origin;
}

function revision(state: State, before: Feature, { entry, draft, origin }: Version, team: Team): Step {
  const old = before.spec;
  const isItsList = old.origin?.list === origin.list;
  const wanted = { ...merged(old, draft, isItsList ? old.origin : undefined), id: old.id };
  // An issue's URL says more than the number in a listing without URLs.
  if (origin.format === 'github' && wanted.source?.startsWith('#')) wanted.source = old.source;
  const spec = {
    ...specOf(wanted, team),
    origin: isItsList ? { ...origin, lacking: old.origin?.lacking } : old.origin,
  };

  const started = hasStarted(before);
  const essenceOf = (each: Spec, { pin = [], hidden = [] }: Draft): string => {
    const { pins: _pins, origin: _origin, ...fields } = each;
    const dependsOn = each.dependsOn.filter((id) => state.features.has(id) || !old.dependsOn.includes(id));
    // A box is ticked, and a hidden pin named, because the work is done. Neither is an edit to tell of.
    const progress = started ? { claimedDone: null } : { pin, hidden };
    return digest(Object.entries({ ...fields, dependsOn, ...progress }).sort(([a], [b]) => a.localeCompare(b)));
  };
  const current = draftFor(old);
  // The team's default command is no edit of the file's.
  if (wanted.verification === null && old.verification === null) spec.verification = null;
  if (essenceOf(spec, wanted) === essenceOf(old, current)) {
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

import { UsageError } from '../errors.ts';
import { featureNamed } from '../ids.ts';
import { groupBy } from '../lists.ts';
import type { Event, OneOffOf } from '../schema/events.ts';
import type { Outcome } from '../schema/outcome.ts';
import { listed } from '../text.ts';
import { interrupt } from './commands.ts';
import { activeFeature, type Feature, type State } from './state.ts';

const MAX_REBUILDS = 3;

/** Lists the features that an undo takes back. It throws if one has not landed, or has dependents that were not asked for. */
export function featuresToUndo(state: State, { featureIds, withDependents }: OneOffOf<'undo'>): Feature[] {
  const named = [...new Set(featureIds.map((id) => featureNamed(state, id)))];
  if (named.length === 0) throw new UsageError('Name a feature to take back, as in `ctxd undo F01`.');
  for (const { spec, status, commit, undone } of named) {
    if (commit !== null) continue;
    const standing = undone === null ? `${status.state} and has landed nothing` : 'undone already';
    throw new UsageError(`${spec.id} is ${standing}. To drop it from the list, run \`ctxd remove ${spec.id}\`.`);
  }
  const ids = named.map(({ spec }) => spec.id);
  const dependents = landedDependents(state, ids);
  if (dependents.length === 0 || withDependents) return [...named, ...dependents];
  const names = dependents.map(({ spec }) => spec.id);
  throw new UsageError(
    `${listed(names, 20)} ${names.length === 1 ? 'has landed and depends' : 'have landed and depend'} on ${listed(ids)}. ` +
      `Nothing was changed. To take them all back, run \`ctxd undo ${ids.join(' ')} --with-dependents\`.`,
  );
}

/** Finds the landed features that need one of these, however far back. */
export function landedDependents(state: State, ids: readonly string[]): Feature[] {
  const links = [...state.features.values()].flatMap((feature) =>
    feature.spec.dependsOn.map((id) => ({ id, feature })),
  );
  const byPrerequisite = groupBy(links, ({ id }) => id);
  const reached = new Set(ids);
  for (const id of reached) for (const { feature } of byPrerequisite.get(id) ?? []) reached.add(feature.spec.id);
  return [...state.features.values()].filter(
    ({ spec, commit }) => commit !== null && reached.has(spec.id) && !ids.includes(spec.id),
  );
}

/** An undo is verified, and then lands. Anything else ends it with nothing changed. */
export function decideUndo(state: State, errandId: string, errand: OneOffOf<'undo'>, outcome: Outcome): Event[] {
  const { verified: _verified, message: _message, rebuilds = 0, ...unverified } = errand;
  if (outcome.type === 'reworded' && errand.message === undefined) {
    return [{ type: 'errand_queued', errandId, errand: { ...errand, message: outcome.message } }];
  }
  if (outcome.type === 'verified' && !outcome.failure && outcome.messageRefusal === undefined) {
    return [{ type: 'errand_queued', errandId, errand: { ...errand, verified: outcome.candidate } }];
  }
  if (outcome.type === 'target_moved' && rebuilds < MAX_REBUILDS) {
    return [{ type: 'errand_queued', errandId, errand: { ...unverified, rebuilds: rebuilds + 1 } }];
  }
  const takenBack = outcome.type === 'landed' ? errand.featureIds.map((id) => ({ id, commit: outcome.commit })) : [];
  return [...recordUndone(state, takenBack), { type: 'errand_ended', errandId }];
}

/** Records that these commits take these features back. What is on record already gives no event. */
export function recordUndone(state: State, reverts: readonly { id: string; commit: string }[]): Event[] {
  const fresh = reverts.filter(({ id }) => state.features.get(id)?.landings.length);
  const events = fresh.map(({ id, commit }): Event => ({ type: 'feature_undone', featureId: id, commit }));
  const active = activeFeature(state);
  if (!active) return events;
  if (fresh.some(({ id }) => id === active.spec.id)) return [...interrupt(state, active), ...events];
  const lost = fresh.find(({ id }) => active.spec.dependsOn.includes(id));
  if (!lost) return events;
  return [
    ...interrupt(state, active),
    { type: 'feature_yielded', featureId: active.spec.id, undone: lost.id },
    ...events,
  ];
}

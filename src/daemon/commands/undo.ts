import { UsageError } from '../../core/errors.ts';
import { idGenerator } from '../../core/ids.ts';
import { featuresToUndo } from '../../core/machine/undo.ts';
import type { Event, OneOffOf } from '../../core/schema/events.ts';
import { offerRemoval } from '../../core/view/removal.ts';
import { findLandings } from '../../jobs/build-undo.ts';
import type { FeatureInput } from './features.ts';

/** The event holds only the ids, so that no caller can pass a commit off as verified. */
export async function queueUndo({ repo, state, tip }: FeatureInput, wanted: OneOffOf<'undo'>): Promise<Event> {
  const features = featuresToUndo(state, wanted);
  const featureIds = features.map(({ spec }) => spec.id);
  // A command that was killed leaves its undo queued, and the same command again waits for that one.
  const queued = state.oneOffs.find(
    ({ errand }) => errand.task === 'undo' && errand.featureIds.join() === featureIds.join(),
  );
  if (queued) return { type: 'errand_queued', errandId: queued.id, errand: queued.errand };

  const landings = await findLandings(repo, features, tip);
  const lacking = features.find(({ spec }) => !landings.some(({ featureId }) => featureId === spec.id));
  if (lacking) {
    const why =
      lacking.landings.length === 0 ? 'it was there before ctxd built anything' : 'its commit was squashed or dropped';
    throw new UsageError(
      `${lacking.spec.id} has no commit of its own to revert: ${why}. Nothing was changed. ${offerRemoval(features)}`,
    );
  }
  return { type: 'errand_queued', errandId: idGenerator(state, 'E')(), errand: { task: 'undo', featureIds } };
}

import { CtxdError } from '../core/errors.ts';
import { activeFeature, type State } from '../core/machine/state.ts';
import type { Candidate, Outcome } from '../core/schema/outcome.ts';
import { type Landing, land } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';

/** Moves the target to the verified commit of the active feature, or of an undo. The daemon takes this step itself, through no queue. */
export async function landFeature(repo: Repository, state: State): Promise<Outcome> {
  const oneOff = state.oneOffs.find(({ id }) => id === state.job?.errandId)?.errand;
  const landing = oneOff?.task === 'undo' ? landingOf(state, oneOff.verified) : pendingLanding(state);
  if (!landing) throw new CtxdError(`${state.activeId} has no verified change to land.`);
  return land(repo, landing);
}

/** Describes the landing that the active feature waits for, if it has a verified commit. */
export function pendingLanding(state: State): Landing | null {
  const progress = activeFeature(state)?.progress;
  return landingOf(state, progress?.phase === 'land' ? progress.verified.candidate : undefined);
}

function landingOf(state: State, candidate: Candidate | undefined): Landing | null {
  if (!candidate || !state.target) return null;
  return {
    branch: state.target.branch,
    candidate,
    pins: () => [...state.features.values()].flatMap(({ spec }) => spec.pins),
  };
}

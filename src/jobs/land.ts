import { CtxdError } from '../core/errors.ts';
import { activeFeature, type State } from '../core/machine/state.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import { type Landing, land } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';

/** Moves the target to the active feature's verified commit. The daemon takes this step itself, through no queue. */
export async function landFeature(repo: Repository, state: State): Promise<Outcome> {
  const landing = pendingLanding(state);
  if (!landing) throw new CtxdError(`${state.activeId} has no verified change to land.`);
  return land(repo, landing);
}

/** Describes the landing that the active feature waits for, if it has a verified commit. */
export function pendingLanding(state: State): Landing | null {
  const progress = activeFeature(state)?.progress;
  if (progress?.phase !== 'land' || !state.target) return null;
  return {
    branch: state.target.branch,
    candidate: progress.verified.candidate,
    pins: () => [...state.features.values()].flatMap(({ spec }) => spec.pins),
  };
}

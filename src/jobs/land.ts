import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError } from '../core/errors.ts';
import { activeFeature, type State } from '../core/machine/state.ts';
import type { Candidate, Outcome } from '../core/schema/outcome.ts';
import { isRenamingBranch } from '../git/checkouts.ts';
import { type Landing, land } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';

const RENAME_WAIT_MS = { step: 20, most: 10_000 };

/** Moves the target to the verified commit of the active feature, or of an undo. The daemon takes this step itself, through no queue. */
export async function landFeature(repo: Repository, state: State): Promise<Outcome> {
  const oneOff = state.oneOffs.find(({ id }) => id === state.job?.errandId)?.errand;
  const landing = oneOff?.task === 'undo' ? landingOf(state, oneOff.verified) : pendingLanding(state);
  if (!landing) throw new CtxdError(`${state.activeId} has no verified change to land.`);
  const outcome = await land(repo, landing);
  return outcome.type === 'landed' && (await isRolledBack(repo, landing)) ? land(repo, landing) : outcome;
}

/**
 * A `git branch -m` that has read the target before it moved gives up, and writes back the commit that it read. That leaves
 * no entry in the reflog, and would later pass for the user's reset. Such a git has started by now, so its end is awaited.
 */
async function isRolledBack(repo: Repository, { branch, candidate }: Landing): Promise<boolean> {
  const timeout = AbortSignal.timeout(RENAME_WAIT_MS.most);
  while (isRenamingBranch(repo.project) && !timeout.aborted) await sleep(RENAME_WAIT_MS.step);
  return (await repo.branchTip(branch)) === candidate.base;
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

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Candidate, Outcome } from '../core/schema/outcome.ts';
import { listed, oneLine } from '../core/text.ts';
import {
  type Checkout,
  checkoutOfBranch,
  checkoutsOf,
  isRenamingBranch,
  operationInProgress,
  runningGits,
} from './checkouts.ts';
import { findCollisions } from './collisions.ts';
import { tryGit } from './git.ts';
import { copyIndex, discardIndexCopy, freeOwnLocks, moveCheckout } from './move-checkout.ts';
import type { Repository } from './repository.ts';
import { type Change, diffTrees } from './trees.ts';

export interface Landing {
  branch: string;
  candidate: Candidate;
  /** Lists every feature's pins, since a local file that equals one is no collision. */
  pins(): Pin[];
}

/** An editor or a `git add` holds a lock for a moment, which is no reason to pause. */
const BUSY_WAIT_MS = { step: 50, most: 2000 };
/** git also refuses when the user's git slips in between ctxd's look and its locks. */
const TRIES = 3;
/** `git branch -m` deletes the old name a moment before it creates the new one. */
export const RENAME_MS = 300;
const RENAME_WAIT_MS = { step: 20, most: 10_000 };
/** A landing whose result was not kept is among the newest entries, and the whole reflog grows with every feature. */
const REFLOG_ENTRIES = 100;

/** Fast-forwards the target to the candidate. It is safe to repeat, since a crash may come before its result is kept. */
export async function land(repo: Repository, landing: Landing): Promise<Outcome> {
  let refusal = '';
  for (let tries = 0; ; tries++) {
    const checkout = await checkoutOfBranch(repo.project, landing.branch);
    if (checkout) freeOwnLocks(repo.project, checkout, branchRef(landing), landing.candidate.commit);
    const outcome = await standing(repo, landing);
    if (outcome) return outcome;
    // The branch is at the base again because the user has reset it, which the daemon notices like any later reset.
    if (await wasTakenBack(repo, landing)) return { type: 'landed', commit: landing.candidate.commit };
    if (tries === TRIES) return waiting(`git refused to move ${landing.branch}: ${oneLine(refusal, 400)}`);

    let result = await tryToMove(repo, landing);
    if ('obstacle' in result) {
      await waitWhileBusy(repo, checkout, landing);
      result = await tryToMove(repo, landing);
    }
    if ('obstacle' in result) return (await standing(repo, landing)) ?? waiting(result.obstacle);
    refusal = result.refusal;
    await waitForRenames(repo);
  }
}

/** Says what stands in the way of a landing now, or returns null. It changes nothing. */
export async function obstacleTo(repo: Repository, landing: Landing): Promise<string | null> {
  if (await standing(repo, landing)) return null;
  const checkout = await checkoutOfBranch(repo.project, landing.branch);
  const busy = unfinishedOperation(checkout) ?? busyGit(repo, checkout, landing);
  if (busy || !checkout) return busy;
  const { real } = await findCollisions({ cwd: checkout.root }, await incoming(repo, landing), landing.pins());
  return real.length > 0 ? inTheWay(real, checkout) : null;
}

/** Returns the outcome if there is nothing to move: the target has left the candidate's base, or the candidate is gone. */
async function standing(repo: Repository, { branch, candidate }: Landing): Promise<Outcome | null> {
  const tip = await repo.branchTip(branch);
  if (tip === candidate.base) {
    return (await repo.vault.resolve(`${candidate.commit}^{tree}`)) ? null : { type: 'target_moved', branch };
  }
  const hasLanded = await (tip ? repo.isAncestor(candidate.commit, tip) : isOnAnyBranch(repo, candidate.commit));
  return hasLanded ? { type: 'landed', commit: candidate.commit } : { type: 'target_moved', branch };
}

/** The target may have been renamed just after it moved. Only a landing puts a candidate on a branch. */
async function isOnAnyBranch({ place }: Repository, commit: string): Promise<boolean> {
  await sleep(RENAME_MS);
  return (await tryGit(place, ['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/heads'])).stdout !== '';
}

/**
 * A `git branch -m` that has read the target before it moved gives up, and writes back the commit that it read. Such a git has
 * started by now. Once it has ended, the next try moves the target again.
 */
async function waitForRenames({ project }: Repository): Promise<void> {
  const timeout = AbortSignal.timeout(RENAME_WAIT_MS.most);
  while (isRenamingBranch(project) && !timeout.aborted) await sleep(RENAME_WAIT_MS.step);
}

/** A reset leaves an entry in the reflog after the landing's, and a rename that git gives up leaves none. */
async function wasTakenBack({ place }: Repository, landing: Landing): Promise<boolean> {
  const walk = ['log', '--no-show-signature', '--walk-reflogs', `--max-count=${REFLOG_ENTRIES}`, '--format=%H %gs'];
  const { stdout } = await tryGit(place, [...walk, branchRef(landing), '--']);
  // The user may have tried the commit on the target themselves, and that was no landing.
  return stdout.split('\n').indexOf(`${landing.candidate.commit} ctxd`) > 0;
}

/** The branch alone tells whether it worked. An obstacle is for the user to clear, while a refusal may not come again. */
async function tryToMove(repo: Repository, landing: Landing): Promise<{ obstacle: string } | { refusal: string }> {
  const { candidate } = landing;
  const ref = branchRef(landing);
  await repo.publish(candidate.commit, candidate.base);
  const checkout = await checkoutOfBranch(repo.project, landing.branch);
  if (!checkout) {
    const obstacle = busyGit(repo, null, landing);
    if (obstacle) return { obstacle };
    // A switch to the target may have ended just before that look.
    if (await checkoutOfBranch(repo.project, landing.branch)) return { refusal: 'HEAD changed meanwhile.' };
    return { refusal: await repo.updateRef(ref, candidate.commit, candidate.base).then(() => '', messageOf) };
  }

  // The copy comes first, so that a git that starts after the next look cannot change the index unseen.
  const place = copyIndex(checkout);
  try {
    const obstacle = unfinishedOperation(checkout) ?? busyGit(repo, checkout, landing);
    if (obstacle) return { obstacle };
    if ((await checkoutOfBranch(repo.project, landing.branch))?.root !== checkout.root) {
      return { refusal: 'HEAD changed meanwhile.' };
    }
    const { real, harmless } = await findCollisions(place, await incoming(repo, landing), landing.pins());
    if (real.length > 0) return { obstacle: inTheWay(real, checkout) };
    // Once the index holds the incoming version, git leaves the file itself alone.
    const entries = harmless.map(({ path, after }) => `${after?.mode} ${after?.id}\t${path}\0`);
    return { refusal: await moveCheckout(repo.project, checkout, { ref, candidate, entries }) };
  } finally {
    discardIndexCopy(checkout);
  }
}

async function waitWhileBusy(repo: Repository, checkout: Checkout | null, landing: Landing): Promise<void> {
  for (let waited = 0; waited < BUSY_WAIT_MS.most && busyGit(repo, checkout, landing); waited += BUSY_WAIT_MS.step) {
    await sleep(BUSY_WAIT_MS.step);
  }
}

/**
 * Names a git command or a lock that a landing must wait for. Locks alone do not tell: `git switch` frees the index before
 * it locks HEAD, and `git commit` holds no lock while its editor is open.
 */
function busyGit({ project }: Repository, checkout: Checkout | null, landing: Landing): string | null {
  const running = runningGits(checkoutsOf(project)).find(
    ({ root, command }) => root === checkout?.root || (!checkout && ['switch', 'checkout'].includes(command)),
  );
  if (running) return `\`git ${running.command}\` is running in ${running.root} (pid ${running.pid}). Let it finish.`;
  const locks = [
    ...(checkout ? ['index.lock', 'HEAD.lock'].map((name) => join(checkout.gitDir, name)) : []),
    ...[`${branchRef(landing)}.lock`, 'reftable/tables.list.lock'].map((name) => join(project.commonDir, name)),
  ];
  const lock = locks.find((path) => existsSync(path));
  return lock ? `git's lock ${lock} is in the way. If no git is running, remove it.` : null;
}

function unfinishedOperation(checkout: Checkout | null): string | null {
  const operation = checkout && operationInProgress(checkout);
  return operation && `A ${operation} is in progress in ${checkout.root}. Finish or abort it.`;
}

async function incoming({ vault }: Repository, { candidate }: Landing): Promise<Change[]> {
  return diffTrees(vault, await vault.treeOf(candidate.base), await vault.treeOf(candidate.commit));
}

function branchRef({ branch }: Landing): string {
  return `refs/heads/${branch}`;
}

function inTheWay(paths: string[], { root }: Checkout): string {
  return `Landing would overwrite your ${listed(paths)} in ${root}. Commit, stash or move what you have there.`;
}

function waiting(obstacle: string): Outcome {
  const message = `${obstacle} The verified change lands once the way is clear, while \`ctxd start\` or \`ctxd run\` runs.`;
  return { type: 'trouble', reason: 'landing', message };
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pin } from '../core/schema/feature.ts';
import type { Candidate, Outcome } from '../core/schema/outcome.ts';
import { listed, oneLine } from '../core/text.ts';
import { type Checkout, checkoutOfBranch, operationInProgress } from './checkouts.ts';
import { changesMissingFile, findCollisions } from './collisions.ts';
import { tryGit } from './git.ts';
import type { Repository } from './repository.ts';
import { type Change, diffTrees } from './trees.ts';

export interface Landing {
  branch: string;
  candidate: Candidate;
  /** Every feature's pins: a local file that equals one is no collision. */
  pins(): Pin[];
}

const LOCK_WAIT_MS = { step: 50, most: 2000 };

/** Fast-forwards the target to the candidate. It is safe to repeat, since a crash may come before its result is kept. */
export async function land(repo: Repository, landing: Landing): Promise<Outcome> {
  const { branch, candidate } = landing;
  const before = await standing(repo, landing);
  if (before) return before;
  const checkout = await checkoutOfBranch(repo.project, branch);
  const busy = checkout && busyWith(checkout);
  if (busy) return waiting(busy);

  await repo.publish(candidate.commit, candidate.base);
  const obstacle = checkout
    ? await fastForward(repo, checkout, landing)
    : await repo
        .updateRef(`refs/heads/${branch}`, candidate.commit, candidate.base)
        .catch((error: Error) => error.message);
  return (await standing(repo, landing)) ?? waiting(obstacle || `${branch} did not move.`);
}

/** What stands in the way of a landing now, or null. It changes nothing. */
export async function obstacleTo(repo: Repository, landing: Landing): Promise<string | null> {
  const checkout = await checkoutOfBranch(repo.project, landing.branch);
  if (!checkout) return null;
  if (isLocked(checkout)) return 'git is busy.';
  const busy = busyWith(checkout);
  if (busy || (await standing(repo, landing))) return busy;
  const { real } = await findCollisions(checkout.root, await incoming(repo, landing), landing.pins());
  return real.length > 0 ? inTheWay(real, checkout) : null;
}

/** The outcome if the target is no longer at the candidate's base. */
async function standing(repo: Repository, { branch, candidate }: Landing): Promise<Outcome | null> {
  const tip = await repo.branchTip(branch);
  if (tip === candidate.base) return null;
  if (tip && (await repo.isAncestor(candidate.commit, tip))) return { type: 'landed', commit: candidate.commit };
  return { type: 'target_moved', branch };
}

/** Returns why it could not, or null. */
async function fastForward(repo: Repository, checkout: Checkout, landing: Landing): Promise<string | null> {
  const place = { cwd: checkout.root, env: { GIT_REFLOG_ACTION: 'ctxd' } };
  // The user's settings could ask for a squash, a stash or a recursion. By default git overwrites ignored files.
  const settings = ['-c', `branch.${landing.branch}.mergeOptions=`, '-c', 'submodule.recurse=false'];
  const flags = ['--ff-only', '--no-overwrite-ignore', '--no-autostash', '--no-verify-signatures', '--no-stat', '-q'];
  const merge = [...settings, 'merge', ...flags, landing.candidate.commit];
  const changes = await incoming(repo, landing);
  if (!changesMissingFile(checkout.root, changes)) {
    if ((await tryGit(place, merge)).exitCode === 0 || (await standing(repo, landing))) return null;
  }

  // An editor or a `git add` holds the index for a moment, which is no reason to pause.
  for (let waited = 0; isLocked(checkout) && waited < LOCK_WAIT_MS.most; waited += LOCK_WAIT_MS.step) {
    await sleep(LOCK_WAIT_MS.step);
  }
  const { real, harmless } = await findCollisions(checkout.root, changes, landing.pins());
  if (real.length > 0) return inTheWay(real, checkout);
  // Once the index holds the incoming version, git leaves the file itself alone.
  const entries = harmless.map(({ path, after }) => `${after?.mode} ${after?.id}\t${path}\0`);
  if (entries.length > 0) await tryGit(place, ['update-index', '-z', '--index-info'], entries.join(''));
  const result = await tryGit(place, merge);
  return result.exitCode === 0
    ? null
    : `git refused to fast-forward in ${checkout.root}: ${oneLine(result.stderr, 400)}`;
}

async function incoming({ vault }: Repository, { candidate }: Landing): Promise<Change[]> {
  return diffTrees(vault, await vault.treeOf(candidate.base), await vault.treeOf(candidate.commit));
}

function isLocked({ gitDir }: Checkout): boolean {
  return existsSync(join(gitDir, 'index.lock'));
}

function busyWith(checkout: Checkout): string | null {
  const operation = operationInProgress(checkout);
  return operation && `A ${operation} is in progress in ${checkout.root}. Finish or abort it.`;
}

function inTheWay(paths: string[], { root }: Checkout): string {
  return `Landing would overwrite your ${listed(paths)} in ${root}. Commit, stash or move what you have there.`;
}

function waiting(obstacle: string): Outcome {
  const message = `${obstacle} The verified change lands once the way is clear, while \`ctxd start\` or \`ctxd run\` runs.`;
  return { type: 'trouble', reason: 'landing', message };
}

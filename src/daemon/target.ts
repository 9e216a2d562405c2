import { UsageError } from '../core/errors.ts';
import { idGenerator } from '../core/ids.ts';
import { passingFeatures, type State } from '../core/machine/state.ts';
import type { Event } from '../core/schema/events.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { notOnTarget } from '../git/ancestry.ts';
import { tryGit } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';

export interface Target {
  branch: string;
  commit: string;
  exists: boolean;
}

/** The branch that features land on. One that is missing would start at HEAD. */
export async function findTarget(repo: Repository, state: State, team: Team): Promise<Target> {
  const branch = await targetName(repo, state, team);
  if (branch === null) {
    throw new UsageError(`HEAD is detached. Run \`git switch BRANCH\`, or set targetBranch in ${TEAM_FILE}.`);
  }
  if (
    branch !== state.target?.branch &&
    (await tryGit(repo.place, ['check-ref-format', `refs/heads/${branch}`])).exitCode !== 0
  ) {
    throw new UsageError(`targetBranch in ${TEAM_FILE} is "${branch}", which git does not allow as a branch name.`);
  }
  const tip = await repo.branchTip(branch);
  return { branch, commit: tip ?? (await repo.head()), exists: tip !== null };
}

/** Notes where the target stands. If a landed commit has left it, by an amend or a reset, its verifier runs again. */
export async function noticeTarget(repo: Repository, state: State, team: Team): Promise<Event[]> {
  // A review in CI runs on a detached HEAD, and lands nothing. Whatever needs a target has refused to be queued.
  if ((await targetName(repo, state, team)) === null) return [];
  const { branch, commit, exists } = await findTarget(repo, state, team);
  if (!exists) await repo.updateRef(`refs/heads/${branch}`, commit, null);
  if (state.target?.branch === branch && state.target.commit === commit) return [];
  const seen: Event = { type: 'target_seen', branch, commit };
  if (!state.target || (await repo.isAncestor(state.target.commit, commit))) return [seen];

  const passing = passingFeatures(state);
  const gone = await notOnTarget(
    repo,
    passing.flatMap((feature) => feature.commit ?? []),
    commit,
  );
  const featureIds = passing.filter((feature) => gone.has(feature.commit ?? '')).map(({ spec }) => spec.id);
  if (featureIds.length === 0) return [seen];
  const errand = { task: 'recheck', featureIds, owed: true } as const;
  return [seen, { type: 'errand_queued', errandId: idGenerator(state, 'E')(), errand }];
}

async function targetName(repo: Repository, state: State, team: Team): Promise<string | null> {
  return team.targetBranch ?? state.target?.branch ?? repo.currentBranch();
}

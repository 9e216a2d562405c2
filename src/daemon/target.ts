import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shell-quote';
import { UsageError } from '../core/errors.ts';
import { idGenerator } from '../core/ids.ts';
import { passingFeatures, type State } from '../core/machine/state.ts';
import type { Entry, Event } from '../core/schema/events.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { shortCommit } from '../core/text.ts';
import { notOnTarget } from '../git/ancestry.ts';
import { git, tryGit } from '../git/git.ts';
import { RENAME_MS } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';
import { linesOf } from '../journal/lines.ts';
import { journalPath } from '../journal/read.ts';
import { findRedone, noticeReverts } from './reverts.ts';

export interface Target {
  branch: string;
  commit: string;
  exists: boolean;
}

const RENAME_ENTRY = /^refs\/heads\/(\S+)@\{(\d+)\} Branch: (renamed|copied) refs\/heads\/(\S+) to /gm;

/** The journal last saw the branch as the target at this commit and this time. */
interface Past {
  commit: string;
  at: string;
  hadJob: boolean;
}

class TargetDeleted extends UsageError {}

/** Finds the branch that features land on, under its new name if it was renamed. One that never existed would start at HEAD. */
export async function findTarget(repo: Repository, state: State, team: Team): Promise<Target> {
  const branch = await targetName(repo, state, team);
  if (branch === null) {
    throw new UsageError(`HEAD is detached. Run \`git switch BRANCH\`, or set targetBranch in ${TEAM_FILE}.`);
  }
  const tip = await repo.branchTip(branch);
  if (branch !== state.target?.branch) await assertBranchName(repo, branch);
  if (tip !== null) return { branch, commit: tip, exists: true };

  const past = readPast(repo, branch);
  const renamed = past && (await findRenamed(repo, branch, past.at));
  // `ctxd add` records a new targetBranch before the daemon creates it, so being on record does not show that it existed.
  if (!past || (!renamed && !past.hadJob && team.targetBranch !== null)) {
    return { branch, commit: await repo.head(), exists: false };
  }
  // The branch is back if git was only halfway through replacing it.
  const found = renamed ?? branch;
  const commit = await repo.branchTip(found);
  if (commit) return { branch: found, commit, exists: true };
  throw new TargetDeleted(
    `The target branch ${branch} has been deleted. Set targetBranch in ${TEAM_FILE} to the branch to land on, or bring it ` +
      `back with \`git branch ${quote([branch])} ${shortCommit(past.commit)}\`. Then ctxd goes on, or run \`ctxd run\`.`,
  );
}

/** Notes where the target stands. If a landed commit has left it, by an amend or a reset, its verifier runs again. */
export async function noticeTarget(repo: Repository, state: State, team: Team): Promise<Event[]> {
  // A review in CI runs on a detached HEAD, and lands nothing. Whatever needs a target has refused to be queued.
  if ((await targetName(repo, state, team)) === null) return [];
  let target = await tryFindTarget(repo, state, team);
  if (target instanceof TargetDeleted && !state.pause) {
    await sleep(RENAME_MS);
    target = await tryFindTarget(repo, state, team);
  }
  if (target instanceof TargetDeleted) {
    const { message } = target;
    const isPaused = state.pause?.reason === 'manual' || state.pause?.message === message;
    return isPaused ? [] : [{ type: 'paused', reason: 'landing', message, until: null }];
  }

  const { branch, commit, exists } = target;
  if (!exists) await repo.updateRef(`refs/heads/${branch}`, commit, null);
  const previous = state.target?.branch ?? branch;
  if (state.target?.commit === commit && previous === branch) return [];
  const seen: Event = { type: 'target_seen', branch, commit, ...(previous === branch ? {} : { previous }) };
  if (!state.target) return [seen];

  const reverts = await noticeReverts(repo, state, commit);
  const isUndone = (id: string): boolean =>
    reverts.some((each) => each.type === 'feature_undone' && each.featureId === id);
  const isRewritten = !(await repo.isAncestor(state.target.commit, commit));
  const lost = isRewritten ? await findLost(repo, state, commit) : [];
  const featureIds = [...lost.filter((id) => !isUndone(id)), ...(await findRedone(repo, state, commit, isRewritten))];
  if (featureIds.length === 0) return [seen, ...reverts];
  const errand = { task: 'recheck', featureIds, owed: true } as const;
  return [seen, ...reverts, { type: 'errand_queued', errandId: idGenerator(state, 'E')(), errand }];
}

/** Lists the passing features whose commits are no longer part of the tip. */
async function findLost(repo: Repository, state: State, tip: string): Promise<string[]> {
  const passing = passingFeatures(state);
  const gone = await notOnTarget(
    repo,
    passing.flatMap((feature) => feature.commit ?? []),
    tip,
  );
  return passing.filter((feature) => gone.has(feature.commit ?? '')).map(({ spec }) => spec.id);
}

export async function isTargetDeleted(repo: Repository, state: State, team: Team): Promise<boolean> {
  return (await tryFindTarget(repo, state, team)) instanceof TargetDeleted;
}

function tryFindTarget(repo: Repository, state: State, team: Team): Promise<Target | TargetDeleted> {
  return findTarget(repo, state, team).catch((error) => {
    if (error instanceof TargetDeleted) return error;
    throw error;
  });
}

async function targetName(repo: Repository, state: State, team: Team): Promise<string | null> {
  return team.targetBranch ?? state.target?.branch ?? repo.currentBranch();
}

async function assertBranchName(repo: Repository, branch: string): Promise<void> {
  if ((await tryGit(repo.place, ['check-ref-format', `refs/heads/${branch}`])).exitCode === 0) return;
  throw new UsageError(`targetBranch in ${TEAM_FILE} is "${branch}", which git does not allow as a branch name.`);
}

/** Returns null for a branch that has never been the target. */
function readPast({ project }: Repository, branch: string): Past | null {
  if (!existsSync(journalPath(project))) return null;
  const past: Past = { commit: '', at: '', hadJob: false };
  let isTarget = false;
  for (const { text } of linesOf(journalPath(project))) {
    if (!/"type":"(target_seen|job_started|landed)"/.test(text)) continue;
    const entry: Entry = JSON.parse(text);
    if (entry.type === 'target_seen') isTarget = entry.branch === branch;
    if (!isTarget) continue;
    if (entry.type === 'target_seen') Object.assign(past, { commit: entry.commit, at: entry.at });
    if (entry.type === 'job_started') past.hadJob = true;
    if (entry.type === 'job_finished' && entry.outcome.type === 'landed') past.commit = entry.outcome.commit;
  }
  return past.at ? past : null;
}

/** `git branch -m` takes the reflog along and notes the old name in it, so this also follows several renames in a row. */
async function findRenamed(repo: Repository, branch: string, since: string): Promise<string | null> {
  const filter = ['--fixed-strings', '--grep-reflog=Branch: renamed ', '--grep-reflog=Branch: copied '];
  const walk = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--date=unix',
    '--format=%gD %gs',
    ...filter,
    '--glob=refs/heads/*',
    '--',
  ];
  const copies = new Set<string>();
  // Each reflog is listed newest first, and a copy of a branch inherits the original's older entries.
  for (const [, name = '', time, verb, from] of (await git(repo.place, walk)).matchAll(RENAME_ENTRY)) {
    if (verb === 'copied') copies.add(name);
    else if (from === branch && !copies.has(name) && Number(time) >= Math.floor(Date.parse(since) / 1000)) return name;
  }
  return null;
}

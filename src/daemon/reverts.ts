import { apply, copyOf } from '../core/machine/apply.ts';
import type { State } from '../core/machine/state.ts';
import { recordUndone } from '../core/machine/undo.ts';
import type { Event } from '../core/schema/events.ts';
import type { Project } from '../files/project.ts';
import { notOnTarget } from '../git/ancestry.ts';
import { Repository } from '../git/repository.ts';
import { featuresNamedIn, indexReverts, searchLog } from '../git/reverts.ts';

/** Finds the features that the target's new commits take back. It is safe to repeat, and also finds an undo that a crash hid. */
export async function noticeReverts(repo: Repository, state: State, tip: string): Promise<Event[]> {
  const findRevert = await readNewReverts(repo, state, tip);
  if (!findRevert) return [];
  const landed = [...state.features.values()].filter(({ landings }) => landings.length > 0);
  const gone = await notOnTarget(
    repo,
    landed.flatMap(({ landings }) => landings),
    tip,
  );
  // After a rebase, only the trailer still tells a feature's commit.
  const isRewritten = landed.some(({ landings: [first = ''] }) => gone.has(first));
  const commits = isRewritten ? await searchLog(repo, 'Ctxd-Feature: ', [tip]) : [];
  const latest = new Map(commits.toReversed().map((commit) => [featuresNamedIn(commit).join(), commit.id]));
  // A later commit only repaired the feature, so the first decides.
  const reverts = landed.flatMap(({ spec: { id }, landings: [first = ''] }) => {
    const commit = findRevert(first) ?? (gone.has(first) ? findRevert(latest.get(id) ?? '') : undefined);
    return commit ? { id, commit } : [];
  });
  return recordUndone(state, reverts);
}

/** Returns the state as it will be once the branch's new reverts are on record, or null if there are none. */
export async function withReverts(project: Project, state: State, branch: string): Promise<State | null> {
  const repo = new Repository(project);
  try {
    const tip = await repo.branchTip(branch);
    const events = tip ? await noticeReverts(repo, state, tip) : [];
    if (events.length === 0) return null;
    const next = copyOf(state);
    for (const event of events) apply(next, { seq: state.seq, at: new Date().toISOString(), ...event });
    return next;
  } finally {
    repo.close();
  }
}

/** Lists the undone features whose undo a person has reverted or reset away. Their verifiers tell whether they are back. */
export async function findRedone(repo: Repository, state: State, tip: string, isRewritten: boolean): Promise<string[]> {
  // The verifiers of the other kinds are green without their change too.
  const undos = [...state.features.values()].flatMap(({ spec: { id, kind }, undone }) =>
    undone && ['create', 'modify', 'fix'].includes(kind) ? { id, commit: undone.by } : [],
  );
  if (undos.length === 0) return [];
  const commits = undos.map(({ commit }) => commit);
  const gone = isRewritten ? await notOnTarget(repo, commits, tip) : new Set();
  const findRevert = await readNewReverts(repo, state, tip);
  return undos.filter(({ commit }) => gone.has(commit) || findRevert?.(commit)).map(({ id }) => id);
}

async function readNewReverts(
  repo: Repository,
  { target }: State,
  tip: string,
): Promise<ReturnType<typeof indexReverts> | null> {
  if (!target || target.commit === tip) return null;
  const commits = await searchLog(repo, 'This reverts commit ', [tip, `^${target.commit}`]);
  return commits.length > 0 ? indexReverts(commits) : null;
}

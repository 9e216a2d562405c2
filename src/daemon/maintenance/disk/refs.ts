import { attemptRef, candidateRef, JOB_REF, oneOffRef, pinsRef } from '../../../core/ids.ts';
import { verifiedOf } from '../../../core/machine/progress.ts';
import { type Feature, type State, withSuperseded } from '../../../core/machine/state.ts';
import { folderOf } from '../../../files/path-kinds.ts';
import { notOnTarget } from '../../../git/ancestry.ts';
import { checkoutOfBranch } from '../../../git/checkouts.ts';
import { git } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { linesOf } from '../../../journal/lines.ts';
import { journalPath } from '../../../journal/read.ts';
import type { Leftover } from './leftover.ts';

interface Ref {
  name: string;
  commit: string;
}

const WORK_REFS = ['refs/ctxd/attempts', 'refs/ctxd/pins', 'refs/ctxd/errands'];
const OWN_BRANCHES = ['refs/heads/ctxd-dispatch-*', 'refs/heads/ctxd-drift-*'];

/** Lists the refs that keep agents' work. Only those of features that passed before `passedBefore` can be spare. */
export async function listWorkRefs(repo: Repository, state: State, passedBefore: Date): Promise<Leftover[]> {
  const refs = await listRefs(repo, WORK_REFS);
  const owners = new Map<string, Feature>();
  for (const feature of withSuperseded(state).features.values()) {
    owners.set(pinsRef(feature.spec.id), feature).set(folderOf(attemptRef(feature.spec.id, 1)), feature);
  }
  const ownerOf = ({ name }: Ref): Feature | undefined => owners.get(name) ?? owners.get(folderOf(name));
  const landed = await findLanded(repo, state, new Set(refs.flatMap((ref) => ownerOf(ref) ?? [])), passedBefore);
  const queued = new Set(state.oneOffs.map(({ id }) => oneOffRef(id)));
  const worthOf = (ref: Ref): Leftover['worth'] => {
    const owner = ownerOf(ref);
    if (!owner) return queued.has(ref.name) ? 'needed' : 'unlanded';
    // A suggestion points here for an edit that the feature landed without.
    if (landed.has(owner)) return owner.concerns.some(({ kind }) => kind === 'left_out') ? 'unlanded' : 'spare';
    const goesOnFrom = owner.soFar.work?.commit === ref.commit || ref.name === pinsRef(owner.spec.id);
    return goesOnFrom ? 'needed' : 'unlanded';
  };
  return [
    ...refs.map((ref): Leftover => ({ kind: 'refs', ...ref, worth: worthOf(ref) })),
    ...(await listSpareHolds(repo, state)),
  ];
}

/** Lists the refs that held objects for a job that has ended, or a candidate that no feature waits to land. */
async function listSpareHolds(repo: Repository, state: State): Promise<Leftover[]> {
  const waiting = [...state.features.values()].filter(({ status }) => status.state !== 'passing');
  const hasWork = state.job !== null || state.activeId !== null || state.oneOffs.length > 0;
  const mayLand = waiting.filter(({ status, progress }) => status.state !== 'blocked' || verifiedOf(progress));
  const needed = new Set([...(hasWork ? [JOB_REF] : []), ...mayLand.map(({ spec }) => candidateRef(spec.id))]);
  const holds = await listRefs(repo, ['refs/ctxd/held']);
  return holds.filter(({ name }) => !needed.has(name)).map((ref) => ({ kind: 'refs', ...ref, worth: 'spare' }));
}

/** Lists the branches of dispatches and drift fixes. One is spare once the target contains it. */
export async function listOwnBranches(repo: Repository, state: State): Promise<Leftover[]> {
  const tip = await targetTip(repo, state);
  const merged = new Set(
    tip ? (await listRefs(repo, [`--merged=${tip}`, ...OWN_BRANCHES])).map(({ name }) => name) : [],
  );
  const branches: Leftover[] = [];
  for (const ref of await listRefs(repo, OWN_BRANCHES)) {
    const branch = ref.name.slice('refs/heads/'.length);
    if (branch === state.target?.branch || (await checkoutOfBranch(repo.project, branch))) continue;
    branches.push({ kind: 'branches', ...ref, worth: merged.has(ref.name) ? 'spare' : 'unlanded' });
  }
  return branches;
}

/** Removes all or none: if one of them has moved since it was listed, it holds something new. */
export async function removeRefs(repo: Repository, refs: readonly Leftover[]): Promise<void> {
  if (refs.length === 0) return;
  await git(
    repo.place,
    ['update-ref', '--stdin'],
    refs.map(({ name, commit }) => `delete ${name} ${commit}\n`).join(''),
  );
}

export function passedBy({ status }: Feature, time: Date): boolean {
  return status.state === 'passing' && Date.parse(status.since) <= time.getTime();
}

/** Passing is not enough: the commit may have been reset away since, and the id may once have been another feature's. */
async function findLanded(repo: Repository, state: State, features: Set<Feature>, by: Date): Promise<Set<Feature>> {
  const passed = [...features].filter((feature) => passedBy(feature, by));
  const tip = passed.length > 0 && (await targetTip(repo, state));
  if (!tip) return new Set();
  const commits = passed.flatMap(({ commit }) => commit ?? []);
  const gone = await notOnTarget(repo, commits, tip);
  const removed = readRemovedIds(repo);
  return new Set(passed.filter(({ spec, commit }) => commit && !gone.has(commit) && !removed.has(spec.id)));
}

function readRemovedIds({ project }: Repository): Set<string> {
  const ids = new Set<string>();
  for (const { text } of linesOf(journalPath(project))) {
    if (text.includes('"type":"feature_removed"')) ids.add(JSON.parse(text).featureId);
  }
  return ids;
}

async function targetTip(repo: Repository, { target }: State): Promise<string | null> {
  return target && repo.branchTip(target.branch);
}

async function listRefs(repo: Repository, filters: string[]): Promise<Ref[]> {
  const listing = await git(repo.place, ['for-each-ref', '--format=%(objectname) %(refname)', ...filters]);
  return [...listing.matchAll(/^(\w+) (.+)$/gm)].map(([, commit = '', name = '']) => ({ name, commit }));
}

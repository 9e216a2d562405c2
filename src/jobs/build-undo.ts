import { CtxdError } from '../core/errors.ts';
import { featureNamed } from '../core/ids.ts';
import { apply, copyOf } from '../core/machine/apply.ts';
import { type Feature, passingFeatures, type State } from '../core/machine/state.ts';
import { recordUndone } from '../core/machine/undo.ts';
import type { OneOffOf } from '../core/schema/events.ts';
import { listed } from '../core/text.ts';
import { undoMessagesToTry } from '../core/view/commit-message.ts';
import { featureList } from '../core/view/feature-list.ts';
import { notOnTarget } from '../git/ancestry.ts';
import { MODE } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { featuresNamedIn, type Logged, searchLog } from '../git/reverts.ts';
import { editTree, entryAt } from '../git/trees.ts';
import { carryOver } from '../git/work.ts';
import { teamAt } from '../team/absent.ts';
import { type Built, forVerifier, type Sources, settled, toRun } from './built.ts';
import { verifierOf } from './candidate.ts';

/** Builds one commit that reverts the features' commits, and the job that runs the gates and every other verifier on it. */
export async function buildUndo(sources: Sources, { featureIds, message }: OneOffOf<'undo'>): Promise<Built> {
  const { repo, state, tip } = sources;
  const landings = await findLandings(
    repo,
    featureIds.map((id) => featureNamed(state, id)),
    tip,
  );
  const lacking = featureIds.filter((id) => !landings.some(({ featureId }) => featureId === id));
  if (lacking.length > 0) throw new CtxdError(`No commit of ${listed(lacking)} is on the target any more.`);
  const reverted = await revertAll(sources, landings);
  if (reverted.conflicts.length > 0) return settled({ type: 'conflicted', paths: reverted.conflicts });

  // The gates are those of the result, since the feature may be what brought the manifest.
  const team = await teamAt(sources.team, repo.objects, reverted.tree);
  const after = stateAfter(state, featureIds);
  const redactor = await sources.redactor;
  const list = await repo.objects.writeBlob(redactor.withoutKnown(featureList(after, null)));
  const tree = team.featureFile
    ? await editTree(repo.objects, reverted.tree, [[team.featureFile, { mode: MODE.file, id: list }]])
    : reverted.tree;
  const messages = undoMessagesToTry(featureIds, landings, team.commitSubject).map((each) =>
    redactor.withoutKnown(each),
  );
  const commit = await repo.commit(repo.objects, tree, [tip], message ?? messages[0] ?? '', true);
  const earlier = passingFeatures(after).filter(({ spec }) => spec.verification !== null);
  const unchanged = { tree, superseded: [] };
  return toRun({
    task: 'verify',
    ...forVerifier({ ...sources, team }, []),
    candidate: { base: tip, commit, patch: '' },
    messages: message === undefined ? messages : undefined,
    verifier: { featureId: featureIds[0] ?? '', command: '', expect: null, gatesOnly: true },
    // No gate is compared with the target, where it ran the tests that are meant to go.
    newGates: Object.values(team.verify.gates).flat(),
    redGates: [],
    earlier: earlier.map((each) => verifierOf(each, team)),
    verifierTests: state.verifierTests,
    // A person asked for this change, so none of it needs a confirmation.
    protectedEdits: [],
    additions: [],
    addedCases: 0,
    withoutWorkers: unchanged,
    withOldTests: unchanged,
    testsOnTarget: tree,
    testsToCount: null,
    needsMoreTests: false,
    pins: [],
    before: null,
    files: [],
    affected: [],
    strength: null,
  });
}

interface Landed extends Logged {
  featureId: string;
}

/**
 * Finds the features' own commits on the target, newest first. After a rebase only the trailer identifies them, and an
 * id may have been used before, so the latest count. A commit that names several features belongs to none.
 */
export async function findLandings(repo: Repository, features: readonly Feature[], tip: string): Promise<Landed[]> {
  const owners = new Map(features.flatMap(({ spec, landings }) => landings.map((commit) => [commit, spec.id])));
  const gone = await notOnTarget(repo, [...owners.keys()], tip);
  const rewritten = new Map(
    features.map(({ spec, landings }) => [spec.id, landings.filter((id) => gone.has(id)).length]),
  );
  return (await searchLog(repo, 'Ctxd-Feature: ', [tip])).flatMap((commit) => {
    const owner = owners.get(commit.id);
    if (owner) return { ...commit, featureId: owner };
    const [featureId = '', ...others] = featuresNamedIn(commit);
    const unfound = rewritten.get(featureId) ?? 0;
    if (unfound === 0) return [];
    rewritten.set(featureId, unfound - 1);
    return others.length > 0 ? [] : { ...commit, featureId };
  });
}

async function revertAll(
  { repo, team, tip }: Sources,
  landings: readonly Landed[],
): Promise<{ tree: string; conflicts: string[] }> {
  const { objects } = repo;
  let head = tip;
  for (const { id } of landings) {
    let before = await objects.treeOf(`${id}^`);
    // Every landing rewrites the feature list, so it is kept out of the merge.
    if (team.featureFile) {
      const list = await entryAt(objects, await objects.treeOf(id), team.featureFile);
      before = await editTree(objects, before, [[team.featureFile, list]]);
    }
    const merged = await carryOver(repo, { base: id, tree: before }, head);
    if (merged.conflicts.length > 0) return merged;
    head = await repo.commit(objects, merged.tree, [head], `Revert ${id}`);
  }
  return { tree: await objects.treeOf(head), conflicts: [] };
}

function stateAfter(state: State, featureIds: string[]): State {
  const after = copyOf({ ...state, activeId: null });
  const reverts = featureIds.map((id) => ({ id, commit: '' }));
  for (const event of recordUndone(after, reverts)) apply(after, { ...event, seq: after.seq, at: '' });
  return after;
}

import { loadSkills } from '../context/skills.ts';
import { CtxdError } from '../core/errors.ts';
import { oneOffRef } from '../core/ids.ts';
import { isVerifiedByGates } from '../core/machine/progress.ts';
import { dayBudgetPause } from '../core/machine/schedule.ts';
import { hiddenPins, type QueuedOneOff, type State } from '../core/machine/state.ts';
import type { OneOffOf } from '../core/schema/events.ts';
import type { Job, JobOf } from '../core/schema/job.ts';
import { memoryText } from '../core/view/plans.ts';
import { notOnTarget } from '../git/ancestry.ts';
import type { Repository } from '../git/repository.ts';
import { diffTrees, editTree } from '../git/trees.ts';
import { ownWork } from '../git/work.ts';
import { NO_FEATURE } from '../review/prompt.ts';
import { forAgents, withPins } from '../verify/pins/apply.ts';
import { withTargetsKeys } from './build.ts';
import { buildUndo } from './build-undo.ts';
import { type Built, forAgent, forVerifier, type Sources, settled, toRun } from './built.ts';
import { layTests, verifierOf } from './candidate.ts';

/** The Planner is told of the latest features only, so that its prompt stays small. */
const FEATURES_SHOWN = 300;

const INTERRUPTED_DISPATCH = {
  type: 'dispatched' as const,
  summary: '',
  followUps: [],
  gaveUp: false,
  error: 'ctxd was interrupted before it could record how the agent ended.',
};

export async function buildOneOffJob(given: Sources, { id, errand, unusable }: QueuedOneOff): Promise<Built> {
  if (errand.task === 'undo') return buildUndo(given, errand);
  const sources = await withTargetsKeys(given);
  const { repo, state, team, tip } = sources;
  if (errand.task === 'recheck') return toRun(await buildRecheck(sources, errand.featureIds));
  const overBudget = dayBudgetPause(state, team, new Date());
  if (overBudget) throw new CtxdError(overBudget.message);
  if (errand.task === 'dispatch') return buildDispatch(sources, id, errand);
  if (errand.task === 'review') return toRun(await buildOneOffReview(sources, errand, unusable));
  if (errand.task === 'judge-drift') {
    const { tree } = await withoutHiddenPins(repo, state, errand.commit);
    return toRun({ task: errand.task, ...forAgent(sources), base: tip, tree, claims: errand.claims });
  }

  const { tree } = await withoutHiddenPins(repo, state, tip);
  if (errand.task === 'order-skills') return toRun({ ...errand, ...forAgent(sources), base: tip, tree });
  if (errand.task === 'find-gaps') {
    return toRun({
      task: errand.task,
      ...forAgent(sources),
      memory: memoryText(state, errand.planId),
      base: tip,
      tree,
      unusable,
    });
  }
  const existing = [...state.features.values()]
    .slice(-FEATURES_SHOWN)
    .map(({ spec: { id, behavior } }) => ({ id, behavior }));
  return toRun({ ...errand, ...forAgent(sources), base: tip, tree, existing, gates: team.verify.gates, unusable });
}

async function buildDispatch(sources: Sources, id: string, errand: OneOffOf<'dispatch'>): Promise<Built> {
  const { repo, state, tip } = sources;
  // After an interruption it goes on from its own files.
  const ref = oneOffRef(id);
  const saved = await repo.objects.resolve(ref);
  const base = (saved && (await repo.objects.resolve(`${saved}^`))) ?? tip;
  const { tree, hiddenPaths } = await withoutHiddenPins(repo, state, base);
  const branch = `ctxd-dispatch-${id}`;
  const made = saved && (await repo.branchTip(branch));
  if (made) {
    // The crash came after the agent had ended and its branch was made, so it is not paid for again.
    const work = await ownWork(repo, { base, commit: saved, pinned: hiddenPaths }, []);
    if (work.tree === (await repo.objects.treeOf(made)))
      return settled({ ...INTERRUPTED_DISPATCH, base, commit: made, branch });
  }
  return toRun({
    ...errand,
    ...forAgent(sources),
    base,
    tree: saved ? await repo.objects.treeOf(saved) : tree,
    hiddenPaths,
    ref,
    branch: await freeBranch(repo, branch),
  });
}

async function buildOneOffReview(sources: Sources, errand: OneOffOf<'review'>, unusable: string[]): Promise<Job> {
  const { repo, state, team } = sources;
  const { base, commit, intent, phase = 'midstream', paths = [] } = errand;
  const { tree, hiddenPaths } = await withoutHiddenPins(repo, state, commit);
  // Taken from one side only, a hidden pin would show as a deleted test, with its text.
  const before = base && (await withoutHiddenPins(repo, state, base)).tree;
  const removals = hiddenPaths.map((path) => [path, null] as const);
  return {
    task: 'review',
    ...forAgent(sources),
    ...NO_FEATURE,
    featureId: null,
    attempt: null,
    base: before && (await editTree(repo.objects, before, removals)),
    head: base ?? commit,
    tree,
    intent,
    phase,
    paths,
    skills: loadSkills(repo.project.root, team),
    unusable,
  };
}

/** Takes out the hidden pins, which a person may have committed, so that no agent sees them. */
async function withoutHiddenPins(
  repo: Repository,
  state: State,
  commit: string,
): Promise<{ tree: string; hiddenPaths: string[] }> {
  const whole = await repo.objects.treeOf(commit);
  const tree = await forAgents(repo, whole, hiddenPins(state));
  return { tree, hiddenPaths: (await diffTrees(repo.objects, whole, tree)).map(({ path }) => path) };
}

async function buildRecheck(sources: Sources, featureIds: string[]): Promise<Job> {
  const { repo, state, team, tip } = sources;
  const hasGates = Object.values(team.verify.gates).flat().length > 0;
  const wanted = featureIds
    .flatMap((id) => state.features.get(id) ?? [])
    .filter(({ spec }) => spec.verification !== null || (hasGates && isVerifiedByGates(spec)));
  const gone = await notOnTarget(
    repo,
    wanted.flatMap(({ commit }) => commit ?? []),
    tip,
  );
  const features: JobOf<'recheck'>['features'] = [];
  for (const feature of wanted) {
    const { commit } = feature;
    // Once a feature has landed, the target's version of its pins counts.
    const { pins, start } = commit === null ? await layTests(sources, feature) : { pins: [], start: tip };
    features.push({
      verifier: verifierOf(feature, team),
      tree: await withPins(repo, repo.storeFor(pins), await repo.objects.treeOf(start), pins),
      hidden: pins.some(({ hidden }) => hidden),
      landed: commit !== null,
      stillLanded: commit !== null && !gone.has(commit),
    });
  }
  return { task: 'recheck', ...forVerifier(sources), target: tip, features };
}

async function freeBranch(repo: Repository, name: string): Promise<string> {
  let branch = name;
  for (let number = 2; await repo.branchTip(branch); number++) branch = `${name}-${number}`;
  return branch;
}

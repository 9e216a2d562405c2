import { CtxdError } from '../core/errors.ts';
import type { Pin } from '../core/feature.ts';
import { errandRef } from '../core/ids.ts';
import type { Job, JobOf } from '../core/job.ts';
import { dayBudgetPause } from '../core/schedule.ts';
import type { QueuedErrand, State } from '../core/state.ts';
import type { Repository } from '../git/repository.ts';
import { currentPins, forAgents, withPins } from '../verify/pins.ts';
import { forAgent, forVerifier, type Sources, verifierOf } from './prepare.ts';
import { notOnTarget } from './target.ts';

/** The Planner is told of the latest features only, so that its prompt stays small. */
const FEATURES_SHOWN = 300;

export async function prepareErrandJob(sources: Sources, { id, errand, unusable }: QueuedErrand): Promise<Job> {
  const { repo, state, team, tip } = sources;
  if (errand.task === 'recheck') return prepareRecheck(sources, errand.featureIds);
  const overBudget = dayBudgetPause(state, team, new Date());
  if (overBudget) throw new CtxdError(overBudget.message);

  switch (errand.task) {
    case 'decompose': {
      const existing = [...state.features.values()]
        .slice(-FEATURES_SHOWN)
        .map(({ spec: { id, behavior } }) => ({ id, behavior }));
      const tree = await forAgents(repo, await repo.objects.treeOf(tip), hiddenPins(state));
      return { ...errand, ...forAgent(sources), base: tip, tree, existing, gates: team.verify.gates, unusable };
    }
    case 'dispatch': {
      // After an interruption it goes on from its own files.
      const ref = errandRef(id);
      const saved = await repo.objects.resolve(ref);
      const base = (saved && (await repo.objects.resolve(`${saved}^`))) ?? tip;
      const tree = await repo.objects.treeOf(saved ?? tip);
      return {
        ...errand,
        ...forAgent(sources),
        base,
        tree,
        ref,
        branch: await freeBranch(repo, `ctxd-dispatch-${id}`),
      };
    }
    case 'review': {
      const { base, commit, intent } = errand;
      const tree = await repo.objects.treeOf(commit);
      const nothingBefore = { featureId: null, attempt: null, notes: [], checks: [], raised: [] };
      return { task: 'review', ...forAgent(sources), ...nothingBefore, base, head: commit, tree, intent, unusable };
    }
  }
}

/** The hidden pins of every feature that has not landed. */
export function hiddenPins(state: State): Pin[] {
  return [...state.features.values()].flatMap(({ spec, commit }) =>
    commit === null ? spec.pins.filter(({ hidden }) => hidden) : [],
  );
}

async function prepareRecheck(sources: Sources, featureIds: string[]): Promise<Job> {
  const { repo, state, tip } = sources;
  const tipTree = await repo.objects.treeOf(tip);
  const wanted = featureIds
    .flatMap((id) => state.features.get(id) ?? [])
    .filter(({ spec }) => spec.verification !== null);
  const gone = await notOnTarget(
    repo,
    wanted.flatMap(({ commit }) => commit ?? []),
    tip,
  );
  const features: JobOf<'recheck'>['features'] = [];
  for (const feature of wanted) {
    const { commit } = feature;
    // Once a feature has landed, the target's version of its pins counts.
    const pins = commit === null ? await currentPins(repo, feature, tip) : [];
    features.push({
      verifier: verifierOf(feature),
      tree: await withPins(repo, repo.storeFor(pins), tipTree, pins),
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

import { loadSkills } from '../context/skills.ts';
import { CtxdError } from '../core/errors.ts';
import { blocking } from '../core/findings.ts';
import { attemptRef } from '../core/ids.ts';
import { isPinsOnly, proofOf } from '../core/machine/progress.ts';
import { mayStartRed, remainingUsd } from '../core/machine/schedule.ts';
import { type Feature, passingFeatures, type RunningJob, type State } from '../core/machine/state.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Job, JobOf, Verifier } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { commitMessage } from '../core/view/commit-message.ts';
import { featureList } from '../core/view/feature-list.ts';
import { MODE } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { editTree } from '../git/trees.ts';
import { carryOver, ownWork, patchId } from '../git/work.ts';
import { forAgents, withPins } from '../verify/pins/apply.ts';
import { currentPins } from '../verify/pins/current.ts';

/** What a job is made from. */
export interface Sources {
  repo: Repository;
  state: State;
  team: Team;
  job: Pick<RunningJob, 'id' | 'agent' | 'attempt'>;
  tip: string;
}

/** Building gives a job to run, or the step's outcome where that is plain without running anything. */
export type Built = { kind: 'job'; job: Job } | { kind: 'outcome'; outcome: Outcome };

export const toRun = (job: Job): Built => ({ kind: 'job', job });
export const settled = (outcome: Outcome): Built => ({ kind: 'outcome', outcome });

/** Turns a feature's next step into a job that is complete in itself. */
export async function buildFeatureJob(sources: Sources, feature: Feature): Promise<Built> {
  const { repo, team, tip } = sources;
  const { spec, progress } = feature;
  const { phase } = progress;
  if (phase === 'land') throw new CtxdError(`${spec.id} lands without a job.`);
  if (phase === 'implement') return toRun(await prepareImplement(sources, feature));
  if (phase === 'review') return toRun(await prepareReview(sources, feature));
  const { pins, conflicts } = await currentPins(repo, sources.state, feature, tip);
  if (conflicts.length > 0) return settled({ type: 'conflicted', paths: conflicts, inPins: true });
  if (phase === 'verify') return prepareVerify(sources, feature, pins);

  const tipTree = await repo.objects.treeOf(tip);
  if (phase === 'specify') {
    const tree = await forAgents(repo, tipTree, pins);
    return toRun({
      task: phase,
      ...forAgent(sources, feature),
      base: tip,
      tree,
      spec,
      gates: team.verify.gates,
      unusable: progress.unusable,
    });
  }
  const tree = await withPins(repo, repo.storeFor(pins), tipTree, pins);
  const verifier = verifierOf(feature);
  return toRun({
    task: phase,
    ...forVerifier(sources, [tipTree]),
    target: tip,
    tree,
    verifier,
    pins,
    mayStartRed: mayStartRed(feature),
  });
}

export async function prepareImplement(sources: Sources, feature: Feature): Promise<JobOf<'implement'>> {
  const { repo, team, tip } = sources;
  const { spec, soFar } = feature;
  const { pins } = await currentPins(repo, sources.state, feature, tip);
  const { tree, conflicts } = await workOn(sources, feature, tip);
  const attempt = feature.attempts + 1;
  return {
    task: 'implement',
    ...forAgent(sources, feature),
    base: tip,
    tree: await forAgents(repo, tree, pins),
    spec: { ...spec, pins },
    attempt,
    ref: attemptRef(spec.id, attempt),
    pinned: pinnedPaths(team, feature),
    gates: team.verify.gates,
    continues: tree !== (await repo.objects.treeOf(tip)),
    conflicts,
    failure: soFar.failure,
    remarks: soFar.report?.remarks ?? [],
    findings: blocking(soFar.findings, team),
    context: team.context,
  };
}

/** Builds the candidate: the tip, the Worker's own changes, the pins and the feature list, as one commit. */
async function prepareVerify(sources: Sources, feature: Feature, pins: Pin[]): Promise<Built> {
  const { repo, state, team, tip } = sources;
  const { spec, progress, soFar } = feature;
  const work = await workOn(sources, feature, tip);
  if (work.conflicts.length > 0) return settled({ type: 'conflicted', paths: work.conflicts });

  const store = repo.storeFor(pins);
  let tree = await withPins(repo, store, work.tree, pins);
  if (team.featureFile !== null) {
    tree = await editTree(store, tree, [
      [team.featureFile, { mode: MODE.file, id: await store.writeBlob(featureList(state, feature)) }],
    ]);
  }
  const commit = await repo.commit(store, tree, [tip], commitMessage(spec, team.commitSubject), true);
  const passing = passingFeatures(state);
  return toRun({
    task: 'verify',
    ...forVerifier(sources, [tree, await repo.objects.treeOf(tip)]),
    candidate: { base: tip, commit, patch: work.patch },
    verifier: verifierOf(feature),
    pins,
    // A person may have approved renaming or deleting the very test that failed.
    before: soFar.approvedEdits.length > 0 ? null : (proofOf(progress)?.tests ?? null),
    redGates: proofOf(progress)?.redGates ?? [],
    earlier: team.verify.regression === 'all' ? passing.map(verifierOf) : [],
    guard: {
      globs: team.verify.guarded,
      paths: [...new Set(passing.flatMap((each) => each.spec.pins.map(({ path }) => path)))],
      own: team.featureFile === null ? [] : [team.featureFile],
      allow: spec.allow,
      approved: soFar.approvedEdits,
      newTestsFree: spec.kind === 'test',
    },
  });
}

async function prepareReview(sources: Sources, feature: Feature): Promise<Job> {
  const { repo, team, job } = sources;
  const { spec, progress, soFar } = feature;
  if (progress.phase !== 'review') throw new CtxdError(`${spec.id} has no verified change to review.`);
  const { base } = progress.verified.candidate;
  const { pins } = await currentPins(repo, sources.state, feature, base);
  const hidden = pins.filter((pin) => pin.hidden);
  return {
    task: 'review',
    ...forAgent(sources, feature),
    featureId: spec.id,
    attempt: job.attempt,
    base: await forAgents(repo, await repo.objects.treeOf(base), hidden),
    head: base,
    tree: await forAgents(repo, (await workOn(sources, feature, base)).tree, pins),
    intent: spec.behavior,
    notes: spec.notes,
    checks: progress.verified.checks.map((check) =>
      hidden.length > 0 ? { ...check, output: '', tests: null } : check,
    ),
    raised: blocking(soFar.findings, team),
    reply: soFar.report?.summary ?? '',
    pinned: pins.filter((pin) => !pin.hidden).map(({ path }) => path),
    paths: [],
    phase: 'midstream',
    skills: loadSkills(repo.project.root, team),
    unusable: progress.unusable,
  };
}

/** The Worker's own changes so far, carried over to this commit. */
async function workOn(
  { repo, team }: Sources,
  feature: Feature,
  commit: string,
): Promise<{ tree: string; conflicts: string[]; patch: string }> {
  const { work } = feature.soFar;
  if (!work || isPinsOnly(feature.progress))
    return { tree: await repo.objects.treeOf(commit), conflicts: [], patch: patchId([]) };
  const { tree, changes } = await ownWork(repo, work, pinnedPaths(team, feature));
  return { ...(await carryOver(repo, { base: work.base, tree }, commit)), patch: patchId(changes) };
}

function pinnedPaths(team: Team, { spec }: Feature): string[] {
  return [TEAM_FILE, '.ctxd', team.featureFile ?? [], spec.pins.map(({ path }) => path)].flat();
}

export function verifierOf({ spec }: Feature): Verifier {
  if (spec.verification === null) throw new CtxdError(`${spec.id} has no verifier.`);
  return { featureId: spec.id, command: spec.verification, expect: spec.expect };
}

export function forAgent(
  { job, state, team }: Sources,
  feature?: Feature,
): Pick<JobOf<'review'>, 'id' | 'agent' | 'maxUsd'> {
  return { id: job.id, agent: job.agent ?? '', maxUsd: remainingUsd(state, feature, team, new Date()) };
}

export function forVerifier(
  { job, state, team }: Sources,
  trees?: string[],
): Pick<JobOf<'prove'>, 'id' | 'gates' | 'greens' | 'timeoutSeconds'> {
  const greens = state.greens.filter(({ tree }) => trees?.includes(tree) ?? true);
  return { id: job.id, gates: team.verify.gates, greens, timeoutSeconds: team.verify.timeoutSeconds };
}

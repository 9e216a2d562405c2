import { CtxdError } from '../core/errors.ts';
import { blocking } from '../core/findings.ts';
import { attemptRef } from '../core/ids.ts';
import { isAboutPlannersTest } from '../core/machine/decide-change.ts';
import { isVerifiedByGates, type ProgressIn } from '../core/machine/progress.ts';
import { mayStartRed } from '../core/machine/schedule.ts';
import { type Feature, passingFeatures } from '../core/machine/state.ts';
import type { Job, JobOf, ProtectionRules } from '../core/schema/job.ts';
import type { Dispute } from '../core/schema/tests.ts';
import { agentOf } from '../core/team.ts';
import type { TreeEntry } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { diffTrees, editTree, entryAt } from '../git/trees.ts';
import { gatesWith, teamAt } from '../team/absent.ts';
import { forAgents, withPins } from '../verify/pins/apply.ts';
import { embedsTests, withEmbeddedTestsOf } from '../verify/protected/embedded-tests.ts';
import { programPaths } from '../verify/protected/steering.ts';
import { buildReview, buildVerify, listChangedFiles } from './build-verify.ts';
import { type Built, forAgent, forVerifier, type Sources, settled, toRun } from './built.ts';
import { carryWork, layTests, pinnedPaths, protectionRules, type Tests, verifierOf } from './candidate.ts';

/** Turns a feature's next step into a job that is complete in itself. */
export async function buildFeatureJob(given: Sources, feature: Feature): Promise<Built> {
  const sources = await withTargetsKeys(given);
  const { spec, progress } = feature;
  if (progress.phase === 'land') throw new CtxdError(`${spec.id} lands without a job.`);
  if (progress.phase === 'implement') return toRun(await buildImplement(sources, feature));
  if (progress.phase === 'review') return toRun(await buildReview(sources, feature, progress));
  const tests = await layTests(sources, feature);
  if (tests.conflicts.length > 0) return settled({ type: 'conflicted', paths: tests.conflicts, inPins: true });
  if (progress.phase === 'verify') return buildVerify(sources, feature, progress, tests);
  return toRun(
    await (progress.phase === 'prove'
      ? buildProve(sources, feature, tests)
      : buildForPlanner(sources, feature, progress, tests)),
  );
}

export async function withTargetsKeys(sources: Sources): Promise<Sources> {
  return { ...sources, team: await teamAt(sources.team, sources.repo.objects, sources.tip) };
}

/** The Planner gets the target with the tests so far, and never the implementation or a person's hidden pins. */
async function buildForPlanner(
  sources: Sources,
  feature: Feature,
  progress: ProgressIn<'specify' | 'rule'>,
  { pins, start }: Tests,
): Promise<Job> {
  const { repo, state, team, tip } = sources;
  const persons = pins.filter(({ by }) => !by);
  const shown = await forAgents(repo, await repo.objects.treeOf(start), persons);
  const tree = await withPins(
    repo,
    repo.vault,
    shown,
    pins.filter(({ by }) => by),
  );
  const job = {
    ...forAgent(sources, feature),
    base: tip,
    blank: await forAgents(repo, await repo.objects.treeOf(tip), persons),
    spec: feature.spec,
    gates: team.verify.gates,
    landedPins: passingFeatures(state).flatMap(({ spec }) => spec.pins.map(({ path }) => path)),
    unusable: progress.unusable,
  };
  if (progress.phase === 'specify') return { task: 'specify', ...job, tree, objection: progress.objection };
  return {
    task: 'rule',
    ...job,
    tree: await withDisputedEdits(repo, tree, progress.dispute, protectionRules(sources, feature)),
    dispute: progress.dispute,
  };
}

/** A file that also holds the implementation or steers the Planner is only named in its prompt. */
async function withDisputedEdits(
  { vault: objects }: Repository,
  tree: string,
  { edits }: Dispute,
  { commands, pinned }: ProtectionRules,
): Promise<string> {
  const checked = { objects, tree, commands };
  const entries: [string, TreeEntry | null][] = [];
  for (const { path, kind, mode, blob } of edits) {
    if (kind === 'detector' || kind === 'suppression' || kind === 'steering') continue;
    const entry = blob === null ? null : { mode, id: blob };
    const product = await entryAt(objects, tree, path);
    const isEmbedded =
      kind === 'test' && !pinned.includes(path) && (await embedsTests(objects, path, product ?? entry));
    entries.push([path, isEmbedded ? await withEmbeddedTestsOf(checked, path, product, entry) : entry]);
  }
  return editTree(objects, tree, entries);
}

async function buildProve(sources: Sources, feature: Feature, { pins, start }: Tests): Promise<Job> {
  const { repo, team, tip } = sources;
  return {
    task: 'prove',
    ...forVerifier(sources, [await repo.objects.treeOf(tip)]),
    target: tip,
    tree: await withPins(repo, repo.storeFor(pins), await repo.objects.treeOf(start), pins),
    verifier: verifierOf(feature, team),
    pins,
    behavior: feature.spec.behavior,
    mayStartRed: mayStartRed(feature),
  };
}

export async function buildImplement(sources: Sources, feature: Feature): Promise<JobOf<'implement'>> {
  const { repo, team, job } = sources;
  const { spec, soFar } = feature;
  const { pins, start } = await layTests(sources, feature);
  const startTree = await repo.objects.treeOf(start);
  const work = await carryWork(sources, feature, start);
  // An agent's program comes from the target, whatever an earlier attempt made of it.
  const programs = programPaths(agentOf(team, job.agent ?? team.roles.worker));
  const edited = (await diffTrees(repo.objects, startTree, work.tree)).filter(
    ({ path, before }) => before && programs.includes(path),
  );
  const tree = await editTree(
    repo.objects,
    work.tree,
    edited.map(({ path, before }) => [path, before]),
  );
  const attempt = feature.attempts + 1;
  return {
    task: 'implement',
    ...forAgent(sources, feature),
    base: start,
    tree: await forAgents(repo, tree, pins),
    blank: await forAgents(repo, startTree, pins),
    spec: { ...spec, pins },
    attempt,
    ref: attemptRef(spec.id, attempt),
    pinned: pinnedPaths(team, feature),
    gates: (await gatesWith(team, repo.objects, tree)).gates,
    rules: protectionRules(sources, feature),
    mayChangeNothing: (spec.kind === 'test' && pins.length > 0) || (spec.claimedDone && isVerifiedByGates(spec)),
    continues: tree !== startTree,
    conflicts: work.conflicts,
    failure: soFar.failure,
    remarks: soFar.report?.remarks ?? [],
    summary: soFar.report?.summary ?? '',
    changedSince: soFar.work
      ? (await listChangedFiles(repo, await repo.objects.treeOf(soFar.work.base), startTree)).map(({ path }) => path)
      : [],
    attemptsLeft: Math.max(team.limits.attempts - (attempt - (feature.round.attemptsBefore ?? 0)), 0),
    messageRefusal: soFar.messageRefusal,
    setup: team.workspace.setup,
    findings: blocking(soFar.findings, team).filter((finding) => !isAboutPlannersTest(feature, finding)),
    context: team.context,
  };
}

import { isOnSubscription } from '../agents/adapters.ts';
import { loadSkills } from '../context/skills.ts';
import { CtxdError } from '../core/errors.ts';
import { blocking } from '../core/findings.ts';
import { attemptRef } from '../core/ids.ts';
import { isAboutPlannersTest } from '../core/machine/decide-change.ts';
import { isVerifiedByGates, type ProgressIn } from '../core/machine/progress.ts';
import { mayStartRed, remainingUsd } from '../core/machine/schedule.ts';
import { type Feature, passingFeatures, type RunningJob } from '../core/machine/state.ts';
import type { Job, JobOf } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import type { ChangedFile, Dispute } from '../core/schema/tests.ts';
import { agentOf, findAgent } from '../core/team.ts';
import { messagesToTry } from '../core/view/commit-message.ts';
import { featureList } from '../core/view/feature-list.ts';
import { memoryText } from '../core/view/plans.ts';
import { MODE, type TreeEntry } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { diffTrees, editTree, entryAt, textOf } from '../git/trees.ts';
import { loadRedactor } from '../secrets/known.ts';
import { gatesWith, teamAt } from '../team/absent.ts';
import { isVerifierFile } from '../verify/classify.ts';
import { findNewDependencies } from '../verify/new-dependencies.ts';
import { forAgents, withPins } from '../verify/pins/apply.ts';
import { withInlineTestsOf } from '../verify/protected/inline-tests.ts';
import { programPaths } from '../verify/protected/steering.ts';
import { attributeEdits } from './attribute.ts';
import {
  assemble,
  carryWork,
  layTests,
  type Materials,
  pinnedPaths,
  protectionRules,
  type Tests,
  verifierOf,
} from './candidate.ts';
import { refuseSecrets } from './refuse-secrets.ts';

/** A job is made from these. */
export interface Sources extends Materials {
  job: Pick<RunningJob, 'id' | 'agent' | 'attempt'>;
}

/** Building gives a job to run, or the step's outcome where that is plain without running anything. */
export type Built = { kind: 'job'; job: Job } | { kind: 'outcome'; outcome: Outcome };

export const toRun = (job: Job): Built => ({ kind: 'job', job });
export const settled = (outcome: Outcome): Built => ({ kind: 'outcome', outcome });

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
    tree: await withDisputedEdits(repo, tree, progress.dispute),
    dispute: progress.dispute,
  };
}

/** A file that also holds the implementation or steers the Planner is only named in its prompt. */
async function withDisputedEdits({ vault }: Repository, tree: string, { edits }: Dispute): Promise<string> {
  const entries: [string, TreeEntry | null][] = [];
  for (const { path, kind, mode, blob } of edits) {
    if (kind === 'detector' || kind === 'suppression' || kind === 'steering') continue;
    const entry = blob === null ? null : { mode, id: blob };
    if (kind === 'test' && entry && path.endsWith('.rs') && !isVerifierFile(path)) {
      const product = await textOf(vault, await entryAt(vault, tree, path));
      entry.id = await vault.writeBlob(await withInlineTestsOf(product, await textOf(vault, entry)));
    }
    entries.push([path, entry]);
  }
  return editTree(vault, tree, entries);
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

/** Builds the candidate: the tip, the tests, the Worker's own changes and the feature list, as one commit. */
async function buildVerify(
  sources: Sources,
  feature: Feature,
  progress: ProgressIn<'verify'>,
  tests: Tests,
): Promise<Built> {
  const { repo, state, team, tip } = sources;
  const { spec, soFar } = feature;
  const { pins } = tests;
  const assembled = await assemble(sources, feature, tests);
  if (assembled.conflicts.length > 0) return settled({ type: 'conflicted', paths: assembled.conflicts });

  const store = repo.storeFor(pins);
  const withHidden = (tree: string): Promise<string> =>
    withPins(
      repo,
      store,
      tree,
      pins.filter(({ hidden }) => hidden),
    );
  const trees = {
    target: await repo.objects.treeOf(tip),
    tests: await withHidden(assembled.tests),
    candidate: await withHidden(assembled.tree),
  };
  const redactor = await loadRedactor(repo.project, team);
  const attribution = await attributeEdits(sources, feature, pins, trees);
  const superseded = attribution.affected.flatMap((each) => (each.superseded ? each.featureId : []));
  const list = team.featureFile && {
    mode: MODE.file,
    id: await store.writeBlob(redactor.withoutKnown(featureList(state, feature, superseded))),
  };
  const withList = async (tree: string): Promise<string> =>
    list && team.featureFile ? editTree(store, tree, [[team.featureFile, list]]) : tree;
  const tree = await withList(trees.candidate);
  // With the same list, a variant that undoes nothing is the candidate, and one that lands later has its gates remembered.
  for (const variant of [attribution.withoutWorkers, attribution.withOldTests])
    variant.tree = await withList(variant.tree);

  const verifier = verifierOf(feature, team);
  const messages = messagesToTry(
    { ...spec, verification: verifier.command },
    team.commitSubject,
    soFar.commitMessage ?? null,
  ).map((each) => redactor.withoutKnown(each));
  const message = progress.message ?? messages[0] ?? '';
  const commit = await repo.commit(store, tree, [tip], message, true);
  const candidate = { base: tip, commit, patch: assembled.patch };
  const failure = await refuseSecrets(store, trees, feature, redactor);
  if (failure) return settled({ type: 'verified', candidate, pins, checks: [], failure });
  const earlier =
    team.verify.regression === 'all' ? passingFeatures(state).filter((each) => each.spec.verification !== null) : [];
  const commands = new Set(earlier.map((each) => each.spec.verification));
  return toRun({
    task: 'verify',
    ...forVerifier(sources, [tree, trees.target]),
    ...(await gatesWith(team, store, trees.candidate)),
    ...attribution,
    candidate,
    messages: progress.message === undefined && !soFar.messageApproved ? messages : undefined,
    verifier,
    pins,
    files: await listChangedFiles(repo, trees.target, trees.candidate),
    // A person may have approved renaming or deleting the very test that failed.
    before: soFar.approvedEdits.length > 0 ? null : (progress.proof?.tests ?? null),
    redGates: progress.proof?.redGates ?? [],
    earlier: earlier.map((each) => verifierOf(each, team)),
    verifierTests: state.verifierTests.filter(({ command }) => commands.has(command)),
    needsMoreTests: spec.kind === 'test' && !spec.claimedDone && !progress.pinsOnly && feature.commit === null,
    strength: progress.strength ?? strengthToMeasure(feature, progress),
  });
}

function strengthToMeasure({ spec, commit }: Feature, { pinsOnly }: ProgressIn<'verify'>): JobOf<'verify'>['strength'] {
  if (spec.planned !== 'verification' || commit !== null || spec.kind === 'chore') return null;
  if (pinsOnly || spec.kind === 'test') return 'loads';
  return spec.kind === 'refactor' ? 'refactor' : 'change';
}

async function listChangedFiles({ vault }: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const files: ChangedFile[] = [];
  for (const change of await diffTrees(vault, from, to)) {
    const { path, before, after } = change;
    const status = !before ? 'added' : after ? 'modified' : 'deleted';
    const dependencies = await findNewDependencies(vault, change);
    files.push(dependencies.length > 0 ? { path, status, dependencies } : { path, status });
  }
  return files;
}

async function buildReview(sources: Sources, feature: Feature, progress: ProgressIn<'review'>): Promise<Job> {
  const { repo, team, job } = sources;
  const { spec, soFar } = feature;
  const { candidate, checks, protectedEdits } = progress.verified;
  const asVerified = { ...sources, tip: candidate.base };
  const tests = await layTests(asVerified, feature);
  const hidden = tests.pins.filter((pin) => pin.hidden);
  const visible = (by?: 'planner'): string[] =>
    tests.pins.filter((pin) => !pin.hidden && pin.by === by).map(({ path }) => path);
  return {
    task: 'review',
    ...forAgent(sources, feature),
    featureId: spec.id,
    attempt: job.attempt,
    base: await forAgents(repo, await repo.objects.treeOf(candidate.base), hidden),
    head: candidate.base,
    tree: await forAgents(repo, (await assemble(asVerified, feature, tests)).tree, hidden),
    intent: spec.behavior,
    notes: spec.notes,
    checks: checks.map((check) => (hidden.length > 0 ? { ...check, output: '', tests: null } : check)),
    raised: blocking(soFar.findings, team),
    reply: soFar.report?.summary ?? '',
    pinned: visible(),
    plannerTests: visible('planner'),
    protectedEdits: protectedEdits.filter(({ status }) => status === 'open'),
    strength: progress.strength,
    gatesOnly: isVerifiedByGates(spec),
    paths: [],
    phase: 'midstream',
    skills: loadSkills(repo.project.root, team),
    unusable: progress.unusable,
  };
}

export function forAgent(
  { job, state, team }: Sources,
  feature?: Feature,
): Pick<JobOf<'review'>, 'id' | 'agent' | 'maxUsd' | 'memory'> {
  // A journey is written from the requirement alone, or it would only repeat what the features happened to cover.
  const withLanded = !(feature?.spec.journey && feature.progress.phase === 'specify');
  const memory = memoryText(state, feature?.spec.plan, { withLanded });
  const name = job.agent ?? '';
  const agent = findAgent(team, name);
  // The last run tells of what the login does not, such as paid extra usage.
  const isBilled = !agent || state.billed[name] === true || !isOnSubscription(agent, process.env);
  return { id: job.id, agent: name, maxUsd: remainingUsd(state, team, { feature, isBilled, now: new Date() }), memory };
}

export function forVerifier(
  { job, state, team }: Sources,
  trees?: string[],
): Pick<JobOf<'prove'>, 'id' | 'gates' | 'greens' | 'timeoutSeconds'> {
  const greens = state.greens.filter(({ tree }) => trees?.includes(tree) ?? true);
  return { id: job.id, gates: team.verify.gates, greens, timeoutSeconds: team.verify.timeoutSeconds };
}

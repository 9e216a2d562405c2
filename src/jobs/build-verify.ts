import { loadSkills } from '../context/skills.ts';
import { blocking } from '../core/findings.ts';
import { isVerifiedByGates, type ProgressIn } from '../core/machine/progress.ts';
import { type Feature, passingFeatures } from '../core/machine/state.ts';
import type { Job, JobOf } from '../core/schema/job.ts';
import type { ChangedFile } from '../core/schema/tests.ts';
import { messagesToTry } from '../core/view/commit-message.ts';
import { featureList } from '../core/view/feature-list.ts';
import { MODE } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { diffTrees, editTree } from '../git/trees.ts';
import { gatesWith } from '../team/absent.ts';
import { findNewDependencies } from '../verify/new-dependencies.ts';
import { forAgents, withPins } from '../verify/pins/apply.ts';
import { attributeEdits } from './attribute.ts';
import { type Built, forAgent, forVerifier, type Sources, settled, toRun } from './built.ts';
import { assemble, layTests, type Tests, verifierOf } from './candidate.ts';
import { refuseSecrets } from './refuse-secrets.ts';

/** Builds the candidate: the tip, the tests, the Worker's own changes and the feature list, as one commit. */
export async function buildVerify(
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
  const attribution = await attributeEdits(sources, feature, pins, trees);
  const redactor = await sources.redactor;
  const superseded = attribution.affected.flatMap((each) => (each.superseded ? each.featureId : []));
  const list = team.featureFile && {
    mode: MODE.file,
    id: await store.writeBlob(redactor.withoutKnown(featureList(state, feature, superseded))),
  };
  const withList = async (tree: string): Promise<string> =>
    list && team.featureFile ? editTree(store, tree, [[team.featureFile, list]]) : tree;
  const tree = await withList(trees.candidate);
  // With the same list, a variant that undoes nothing is the candidate, and one that lands later has its gates remembered.
  for (const variant of [attribution.withoutWorkers, attribution.withOldTests]) {
    variant.tree = variant.tree === trees.candidate ? tree : await withList(variant.tree);
  }

  const { gates, newGates } = await gatesWith(team, store, trees.candidate);
  const verifier = verifierOf(feature, { ...team, verify: { ...team.verify, gates } });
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
    gates,
    newGates,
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

export async function listChangedFiles({ vault }: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const files: ChangedFile[] = [];
  for (const change of await diffTrees(vault, from, to)) {
    const { path, before, after } = change;
    const status = !before ? 'added' : after ? 'modified' : 'deleted';
    const dependencies = await findNewDependencies(vault, change);
    files.push(dependencies.length > 0 ? { path, status, dependencies } : { path, status });
  }
  return files;
}

export async function buildReview(sources: Sources, feature: Feature, progress: ProgressIn<'review'>): Promise<Job> {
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
    reply: soFar.report && !soFar.report.isReviewed ? soFar.report.summary : '',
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

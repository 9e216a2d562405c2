import { MAX_ASKS } from '../../core/machine/decide-attempt.ts';
import type { JobOf } from '../../core/schema/job.ts';
import type { PlannedTests } from '../../core/schema/tests.ts';
import { listed } from '../../core/text.ts';
import { diffTrees, editTree, entryAt } from '../../git/trees.ts';
import { describeSecrets, findAddedSecrets, findNewSecrets } from '../../secrets/added.ts';
import type { JobContext } from '../../workspace/context.ts';
import { unusable } from '../../workspace/run-agent.ts';
import { SetupFailed } from '../../workspace/setup-context.ts';
import { verifierCheck } from '../checks/check.ts';
import { CheckRun } from '../checks/check-run.ts';
import { removeHidden } from '../checks/hidden.ts';
import { isGate, SOURCE_FOLDER } from '../classify.ts';
import { missingVerifierFiles, pathsNamedIn } from '../named-files.ts';
import { withPins } from './apply.ts';
import { commitGroundwork, type Declared, type Sorted, sortPlannersFiles } from './planned.ts';

export type TestJob = JobOf<'specify' | 'rule'>;

const USE_NO_SECRET = 'Read it from the environment when the test runs, or use an obvious dummy.';
const RUNS_A_FILE = /^(?:(?:(?:ba)?sh|node|python3?|ruby) )?(?:\.\/)?([\w./-]+)$/;
/** Turns the files that the Planner left into pins, and refuses tests that hold a secret or cannot run. */
export async function takeTests(job: TestJob, declared: Declared, context: JobContext): Promise<PlannedTests> {
  const { repo, check, team } = context;
  const { tree } = await check.snapshot(job.tree, team);
  const sorted = await sortPlannersFiles(repo, job, tree, declared);
  const areFixtures = await arePresumedFixtures(job, declared, sorted, context);
  const pins = areFixtures ? [...sorted.pins, ...sorted.presumed] : sorted.pins;
  const dropped = areFixtures ? sorted.dropped : [...sorted.dropped, ...sorted.presumed.map(({ path }) => path)];
  removeHidden({ ...context, hiddenPaths: pins.filter(({ hidden }) => hidden).map(({ path }) => path) });
  await assertNoSecretInTests(job, { ...sorted, pins }, context);

  const { verification } = declared;
  if (verification !== null && (job.task === 'specify' || job.spec.planned)) {
    await assertRunnable(job, verification, { ...sorted, pins, dropped }, context);
  }
  return { verification, pins, dropped, groundwork: await commitGroundwork(repo, job, sorted.shared) };
}

/** An answer must hold no secret, since it goes into the journal, the commit and the pull request. */
export async function assertNoSecretInAnswer(
  answer: unknown,
  target: string,
  { repo, redactor }: JobContext,
): Promise<void> {
  const [secret] = await findNewSecrets('test.sh', JSON.stringify(answer), { objects: repo.objects, target, redactor });
  if (secret) throw unusable(`The answer holds ${secret.what}. ${USE_NO_SECRET}`);
}

/** A test may really need a key of its own. If the Planner keeps to one, a person decides when the candidate is built. */
async function assertNoSecretInTests(job: TestJob, { pins, shared }: Sorted, context: JobContext): Promise<void> {
  const { repo, redactor } = context;
  const { vault: objects } = repo;
  const tree = await withPins(repo, objects, await editTree(objects, job.blank, shared), pins);
  const found = await findAddedSecrets(await diffTrees(objects, job.blank, tree), {
    objects,
    target: job.blank,
    redactor,
  });
  const refused = found.filter(({ isKnown }) => isKnown || job.unusable.length + 1 < MAX_ASKS);
  if (refused.length > 0) throw unusable(`${describeSecrets(refused)}. ${USE_NO_SECRET}`);
}

/**
 * Files that the Planner did not declare count as fixtures, unless they turn the test green: then they are the Worker's
 * job.
 */
async function arePresumedFixtures(
  { blank, base, spec }: TestJob,
  { verification }: Declared,
  sorted: Sorted,
  context: JobContext,
): Promise<boolean> {
  if (
    sorted.presumed.length === 0 ||
    verification === null ||
    spec.claimedDone ||
    ['refactor', 'test'].includes(spec.kind)
  )
    return true;
  const { repo, team } = context;
  const tree = await withPins(repo, repo.vault, await editTree(repo.vault, blank, sorted.shared), [
    ...sorted.pins,
    ...sorted.presumed,
  ]);
  const options = { context, greens: [], timeoutSeconds: team.verify.timeoutSeconds };
  const run = new CheckRun({ tree, head: base, on: 'candidate', pinned: [] }, options);
  const check = verifierCheck({ featureId: spec.id, command: verification, expect: spec.expect }, 'verifier');
  try {
    return (await run.check(check)).red !== null;
  } catch (error) {
    // The `prove` step comes next, and finds out whether the target or the tests broke the setup.
    if (error instanceof SetupFailed) return true;
    throw error;
  }
}

async function assertRunnable(
  job: TestJob,
  verification: string,
  { pins, shared, dropped }: Sorted,
  context: JobContext,
): Promise<void> {
  const kept = [...job.spec.pins.filter(({ by }) => !by), ...pins].map(({ path }) => path);
  const tree = await editTree(context.repo.vault, job.blank, shared);
  const missing = await findMissingFiles(tree, verification, (path) => kept.includes(path), context);
  const thrownAway =
    dropped.length > 0
      ? ` These were thrown away, since they are no test files and not under "pins": ${listed(dropped)}.`
      : '';
  if (missing.length > 0) throw unusable(`The command names ${listed(missing)}, which is not there.${thrownAway}`);
  if (kept.length + shared.length === 0 && job.spec.kind !== 'refactor' && isGate(verification, job.gates)) {
    throw unusable(`The command only runs the project's own checks, and no new test file was written.${thrownAway}`);
  }
  const script = RUNS_A_FILE.exec(verification)?.[1] ?? '';
  // The script was thrown away, so the Worker would have to write its own verifier.
  if (dropped.includes(script) && !SOURCE_FOLDER.test(script)) {
    throw unusable(`The command only runs ${script}, which is not named like a test.${thrownAway}`);
  }
}

export async function findMissingFiles(
  tree: string,
  command: string,
  isKept: (path: string) => boolean,
  { repo }: JobContext,
): Promise<string[]> {
  const present = new Set<string>();
  for (const path of pathsNamedIn(command)) {
    if (isKept(path) || (await entryAt(repo.vault, tree, path))) present.add(path);
  }
  return missingVerifierFiles(command, (path) => present.has(path));
}

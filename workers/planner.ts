import * as z from 'zod';
import { readPersona } from '../src/context/persona.ts';
import { decomposePrompt, gapsPrompt, rulePrompt, specifyPrompt } from '../src/context/prompts.ts';
import { KINDS } from '../src/core/kinds.ts';
import { LIMITS, MEMORY_CHARACTERS } from '../src/core/limits.ts';
import { MAX_ASKS } from '../src/core/machine/decide-attempt.ts';
import { planProblem, tidyPlan } from '../src/core/machine/plan.ts';
import type { Prompt } from '../src/core/schema/agent.ts';
import type { JobOf } from '../src/core/schema/job.ts';
import type { Outcome } from '../src/core/schema/outcome.ts';
import type { PlannedTests } from '../src/core/schema/tests.ts';
import { listed } from '../src/core/text.ts';
import { diffTrees, editTree, entryAt } from '../src/git/trees.ts';
import { planEach } from '../src/review/plan-skills.ts';
import { describeSecrets, findAddedSecrets, findNewSecrets } from '../src/secrets/added.ts';
import { verifierCheck } from '../src/verify/checks/check.ts';
import { CheckRun } from '../src/verify/checks/check-run.ts';
import { removeHidden, withoutHeldOutText } from '../src/verify/checks/hidden.ts';
import { isGate, SOURCE_FOLDER } from '../src/verify/classify.ts';
import { missingVerifierFiles, pathsNamedIn } from '../src/verify/named-files.ts';
import { withPins } from '../src/verify/pins/apply.ts';
import { commitGroundwork, type Declared, type Sorted, sortPlannersFiles } from '../src/verify/pins/planned.ts';
import type { JobContext } from '../src/workspace/context.ts';
import { runAgentForAnswer, unusable } from '../src/workspace/run-agent.ts';
import { SetupFailed } from '../src/workspace/setup-context.ts';

type TestJob = JobOf<'specify' | 'rule'>;

const Files = {
  verification: z
    .string()
    .trim()
    .max(LIMITS.commandBytes / 4)
    .nullish(),
  hidden: z.array(z.string()).nullish(),
  pins: z.array(z.string()).nullish(),
};
const Specified = z
  .object({ ...Files, kind: z.enum(KINDS).nullish(), question: z.string().trim().nullish() })
  .refine(({ verification, kind, question }) => verification || question || kind === 'chore' || kind === 'test', {
    error: 'it needs a "verification", a "kind" of "chore" or "test", or a "question"',
  });
const Ruled = z.object({ accept: z.boolean(), reason: z.string().nullish(), ...Files });
const REASON_KEPT = 2000;
const USE_NO_SECRET = 'Read it from the environment when the test runs, or use an obvious dummy.';
const RUNS_A_FILE = /^(?:(?:(?:ba)?sh|node|python3?|ruby) )?(?:\.\/)?([\w./-]+)$/;
const Id = z.union([z.string(), z.number()]).transform(String);
const Decomposed = z.object({
  features: z
    .array(
      z.object({
        id: Id.nullish(),
        behavior: z.string().trim().min(1),
        verification: z.string().nullish(),
        kind: z.enum(KINDS).nullish(),
        dependsOn: z.array(Id).nullish(),
        journey: z.boolean().nullish(),
      }),
    )
    .min(1),
  brief: z.string().nullish(),
  questions: z.array(z.object({ question: z.string().trim().min(1), assumption: z.string().trim() })).nullish(),
});
const Gaps = z.object({ missing: z.array(z.string().trim()) });
const MOST_QUESTIONS = 20;

/** The Planner splits requirements into features, owns their tests, and orders skills. It never sees an implementation. */
export async function planner(
  job: JobOf<'specify' | 'rule' | 'decompose' | 'find-gaps' | 'order-skills'>,
  context: JobContext,
): Promise<Outcome> {
  if (job.task === 'order-skills') return planEach(job, context);
  const persona = await readPersona(job.agent, job.base, context);
  if (job.task === 'find-gaps') return findGaps(job, persona, context);
  if (job.task === 'decompose') return decompose(job, persona, context);
  return job.task === 'specify' ? specify(job, persona, context) : rule(job, persona, context);
}

async function specify(job: JobOf<'specify'>, persona: string, context: JobContext): Promise<Outcome> {
  const answer = await askAboutTests(Specified, job, specifyPrompt(job, persona), context);
  const { verification, kind, question } = answer;
  if (!verification && question) return { type: 'asked', question: question.slice(0, REASON_KEPT) };
  if (!verification) {
    // A feature that has had a failing test has a behaviour, and calling it a chore would let that go untested.
    if (job.spec.journey || (job.objection && !['green', 'note'].includes(job.objection.cause)))
      throw unusable('This feature needs a test. Repair the one that is there.');
    return { type: 'specified', kind: kind === 'test' ? kind : 'chore', verification: null, pins: [], dropped: [] };
  }
  return { type: 'specified', ...(await takeTests(job, declaredIn(answer, verification), context)) };
}

async function rule(job: JobOf<'rule'>, persona: string, context: JobContext): Promise<Outcome> {
  const answer = await askAboutTests(Ruled, job, rulePrompt(job, persona), context);
  const { spec } = job;
  const reason = await withoutHeldOutText((answer.reason ?? '').slice(0, REASON_KEPT), spec, context);
  if (!answer.accept) return { type: 'ruled', reason, tests: null };
  const verification = (spec.planned === 'verification' && answer.verification) || spec.verification;
  return { type: 'ruled', reason, tests: await takeTests(job, declaredIn(answer, verification), context) };
}

/** The Planner writes in the check clone, whose files git stores in the vault. So no Worker can find a held-out case. */
async function askAboutTests<Schema extends z.ZodType>(
  schema: Schema,
  job: TestJob,
  prompt: Prompt,
  context: JobContext,
): Promise<z.output<Schema>> {
  const { check, repo } = context;
  await check.openToRepair({ tree: job.tree, head: job.base }, await repo.objects.treeOf(job.base), context);
  const attempt = job.unusable.length + 1;
  const request = { ...job, role: 'planner', access: 'write', prompt, featureId: job.spec.id, attempt } as const;
  try {
    const { answer } = await runAgentForAnswer(schema, request, { ...context, work: check });
    await assertNoSecretInAnswer(answer, job.base, context);
    return answer;
  } catch (error) {
    removeHidden(context);
    throw error;
  }
}

function declaredIn(
  answer: Partial<Record<'hidden' | 'pins', string[] | null>>,
  verification: string | null,
): Declared {
  const tidy = (paths?: string[] | null): string[] => (paths ?? []).map((path) => path.replace(/^\.\/|\/$/g, ''));
  return { verification, hidden: tidy(answer.hidden), pins: tidy(answer.pins) };
}

async function takeTests(job: TestJob, declared: Declared, context: JobContext): Promise<PlannedTests> {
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
async function assertNoSecretInAnswer(answer: unknown, target: string, { repo, redactor }: JobContext): Promise<void> {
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

async function decompose(job: JobOf<'decompose'>, persona: string, context: JobContext): Promise<Outcome> {
  await context.work.openToRead({ tree: job.tree, head: job.base }, context);
  const prompt = decomposePrompt(job, persona);
  const request = { ...job, role: 'planner', access: 'read', prompt, attempt: job.unusable.length + 1 } as const;
  const { answer } = await runAgentForAnswer(Decomposed, request, context);
  await assertNoSecretInAnswer(answer, job.base, context);
  const drafts = tidyPlan(answer.features);
  const problem = planProblem(
    drafts,
    job.existing.map(({ id }) => id),
  );
  if (problem) throw unusable(problem);
  for (const draft of drafts) {
    // The command names files that the Worker would have to write. With no command, the Planner writes the test first.
    if ((await findMissingFiles(job.tree, draft.verification ?? '', () => false, context)).length === 0) continue;
    draft.notes = [`The plan meant it to be checked with: ${draft.verification}`];
    draft.verification = null;
  }
  const brief = (answer.brief ?? '').trim().slice(0, MEMORY_CHARACTERS.brief);
  return { type: 'decomposed', drafts, brief, questions: (answer.questions ?? []).slice(0, MOST_QUESTIONS) };
}

async function findGaps(job: JobOf<'find-gaps'>, persona: string, context: JobContext): Promise<Outcome> {
  await context.work.openToRead({ tree: job.tree, head: job.base }, context);
  const request = {
    ...job,
    role: 'planner',
    access: 'read',
    prompt: gapsPrompt(job, persona),
    attempt: job.unusable.length + 1,
  } as const;
  const { answer } = await runAgentForAnswer(Gaps, request, context);
  await assertNoSecretInAnswer(answer, job.base, context);
  const { missing } = answer;
  return { type: 'gaps_found', missing: missing.slice(0, MOST_QUESTIONS).map((each) => each.slice(0, REASON_KEPT)) };
}

async function findMissingFiles(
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

import * as z from 'zod';
import { readPersona } from '../src/context/persona.ts';
import { decomposePrompt, gapsPrompt, rulePrompt, specifyPrompt } from '../src/context/prompts.ts';
import { KINDS } from '../src/core/kinds.ts';
import { LIMITS, MEMORY_CHARACTERS } from '../src/core/limits.ts';
import { planProblem, tidyPlan } from '../src/core/machine/plan.ts';
import type { Prompt } from '../src/core/schema/agent.ts';
import type { JobOf } from '../src/core/schema/job.ts';
import type { Outcome } from '../src/core/schema/outcome.ts';
import { planEach } from '../src/review/plan-skills.ts';
import { removeHidden, withoutHeldOutText } from '../src/verify/checks/hidden.ts';
import type { TestJob } from '../src/verify/pins/accept.ts';
import { assertNoSecretInAnswer, findMissingFiles, takeTests } from '../src/verify/pins/accept.ts';
import type { Declared } from '../src/verify/pins/planned.ts';
import type { JobContext } from '../src/workspace/context.ts';
import { runAgentForAnswer, unusable } from '../src/workspace/run-agent.ts';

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
      throw unusable('This feature needs a test. Write one, or repair the one that is there.');
    return { type: 'specified', kind: kind === 'test' ? kind : 'chore', verification: null, pins: [], dropped: [] };
  }
  return { type: 'specified', ...(await takeTests(job, declaredIn(answer, verification), context)) };
}

async function rule(job: JobOf<'rule'>, persona: string, context: JobContext): Promise<Outcome> {
  const answer = await askAboutTests(Ruled, job, rulePrompt(job, persona), context);
  const { spec } = job;
  const reason = await withoutHeldOutText((answer.reason ?? '').slice(0, REASON_KEPT), spec, context);
  if (!answer.accept) return { type: 'ruled', reason, tests: null };
  if (job.dispute.about === 'done') {
    const { verification, pins, groundwork } = spec;
    removeHidden(context);
    return {
      type: 'ruled',
      reason,
      tests: { verification, pins: pins.filter(({ by }) => by), groundwork, dropped: [] },
    };
  }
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

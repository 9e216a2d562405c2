import * as z from 'zod';
import { readCheckoutPersona } from '../context/persona.ts';
import { bullets, renderPrompt } from '../context/template.ts';
import type { Prompt } from '../core/schema/agent.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import type { SkillPlan, SkillQuestion } from '../core/schema/skill.ts';
import { agentOf } from '../core/team.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted, runAgentForAnswer } from '../workspace/run-agent.ts';
import { whyOverBudget } from './budget.ts';
import { nameList } from './prompt.ts';

const Answer = z.object({ plan: z.array(z.object({ id: z.string(), reason: z.string().nullish() })) });

type PlanRequest = Pick<JobOf<'review'>, 'agent' | 'maxUsd'> & Partial<Pick<JobOf<'review'>, 'featureId' | 'attempt'>>;

/**
 * Asks the Planner for an order. An unusable answer is an empty plan, but an infrastructure error still ends the job.
 */
export async function planSkills(job: PlanRequest, question: SkillQuestion, context: JobContext): Promise<SkillPlan> {
  const prompt = orderSkillsPrompt(
    question,
    readCheckoutPersona(agentOf(context.team, job.agent), context.project.root),
  );
  const request = { ...job, role: 'planner', task: 'order-skills', access: 'read', prompt } as const;
  try {
    const { answer } = await runAgentForAnswer(Answer, request, context);
    return { ids: answer.plan.map(({ id }) => id), error: null };
  } catch (error) {
    if (error instanceof JobAborted && error.outcome.type === 'unusable')
      return { ids: [], error: error.outcome.message };
    throw error;
  }
}

/**
 * Runs the job behind `ctxd eval planner --live`. Where it has to stop early, the answers that were paid for are kept.
 */
export async function planEach(job: JobOf<'order-skills'>, context: JobContext): Promise<Outcome> {
  const plans: SkillPlan[] = [];
  const ordered = (stopped: string | null): Outcome => ({ type: 'ordered', plans, stopped });
  for (const [index, question] of job.questions.entries()) {
    const overBudget = whyOverBudget(job, context);
    if (overBudget) return ordered(overBudget);
    context.log.report({ type: 'progress', text: `case ${index + 1} of ${job.questions.length}` });
    await context.work.openToRead({ tree: job.tree, head: job.base }, context);
    try {
      plans.push(await planSkills(job, question, context));
    } catch (error) {
      if (plans.length === 0 || !(error instanceof JobAborted) || error.outcome.type !== 'trouble') throw error;
      return ordered(error.outcome.message);
    }
  }
  return ordered(null);
}

function orderSkillsPrompt({ occasion, skills }: SkillQuestion, persona: string): Prompt {
  const { phase, changedFiles, availableContexts } = occasion;
  const cards = skills.map(({ id, name, description, applyTo, inputContext, modelHint }) =>
    JSON.stringify({ id, name, description, applyTo, inputContext, modelHint }),
  );
  const values = {
    persona,
    phase,
    contexts: availableContexts.join(', ') || 'none',
    files: nameList(changedFiles),
    skills: bullets(cards),
  };
  return renderPrompt('order-skills', values, [persona]);
}

import * as z from 'zod';
import { readPersona } from '../context/persona.ts';
import { orderSkills, selectSkills } from '../context/skills.ts';
import { CtxdError } from '../core/errors.ts';
import type { Prompt } from '../core/schema/agent.ts';
import type { JobOf } from '../core/schema/job.ts';
import { Finding } from '../core/schema/outcome.ts';
import { type ReviewContext, type Skill, SkillPlan, type SkillQuestion } from '../core/schema/skill.ts';
import { agentOf } from '../core/team.ts';
import { folderOf } from '../files/path-kinds.ts';
import { undo } from '../git/trees.ts';
import { SOURCE_FOLDER } from '../verify/classify.ts';
import { programPaths, STEERS_AGENTS } from '../verify/protected/steering.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted, runAgentForAnswer, unusable } from '../workspace/run-agent.ts';
import { confirmedPaths, findApology, ReviewAnswer, toFindings } from './answer.ts';
import { AnswerCache } from './answer-cache.ts';
import { whyOverBudget } from './budget.ts';
import type { Reading } from './change.ts';
import { planSkills } from './plan-skills.ts';
import { editsInPart, type TryDetails } from './prompt.ts';

const PartReview = z.object({
  findings: z.array(Finding),
  sessionId: z.string().nullable(),
  confirms: z.array(z.string()),
});
export type PartReview = z.infer<typeof PartReview>;

/**
 * Makes the model calls of one review. Each starts from clean files and within the budget, and none is paid for twice.
 */
export class ReviewSession {
  private readonly cache: AnswerCache;

  constructor(
    private readonly job: JobOf<'review'>,
    private readonly reading: Reading,
    private readonly context: JobContext,
  ) {
    const { team, project } = context;
    // The role's agent counts and not the job's, so a fallback goes on where the Critic stopped, while a new Critic
    // starts afresh.
    const { name, cli, model } = agentOf(team, team.roles.critic);
    this.cache = new AnswerCache(project, [job.base, job.tree, name, cli, model, team.autoCritic.requireSessionId]);
  }

  /** Lists the skills that apply, in the Planner's order or else the fixed one. */
  async skills(reviewContext: ReviewContext): Promise<Skill[]> {
    const skills = selectSkills(this.job.skills, reviewContext);
    if (!this.context.team.autoCritic.orderSkills || skills.length < 2) return orderSkills(skills, []);
    const question = { occasion: reviewContext, skills };
    const plan = this.cache.get(question, SkillPlan) ?? (await this.plan(question));
    this.cache.set(question, plan);
    if (plan.error !== null) {
      this.report(`The Planner gave no order of skills, so the fixed one applies. ${plan.error}`);
    }
    return orderSkills(skills, plan.ids);
  }

  async review(index: number, promptFor: (details: TryDetails) => Prompt): Promise<PartReview> {
    const { job, context, reading } = this;
    const question = promptFor({ persona: '', unusable: null }).text;
    const known = this.cache.get(question, PartReview);
    if (known) return known;

    const progress = `part ${index + 1} of ${reading.parts.length}`;
    const overBudget = whyOverBudget(job, context);
    if (overBudget) {
      throw new JobAborted({ type: 'unfinished', message: `The review stopped before ${progress}. ${overBudget}` });
    }
    if (reading.parts.length > 1) this.report(progress);
    await this.openClone();
    const persona = await readPersona(job.agent, job.head, context);
    const prompt = promptFor({ persona, unusable: job.unusable.at(-1) ?? null });
    const request = { ...job, role: 'critic', access: 'read', prompt } as const;
    const { answer, sessionId } = await runAgentForAnswer(ReviewAnswer, request, context);
    const apology = findApology(answer);
    if (apology) throw unusable(apology);
    if (!sessionId && context.team.autoCritic.requireSessionId) {
      throw unusable(
        'It has no session id, and requireSessionId is on. A `command` agent gives "sessionId" in its answer.',
      );
    }

    const { folder } = context.work;
    const asked = editsInPart(job.protectedEdits, reading, index).flatMap(({ path, movedTo }) => [
      path,
      movedTo ?? path,
    ]);
    const findings = toFindings(answer, folder, reading.parts[index]?.paths ?? []);
    const review = { findings, sessionId, confirms: confirmedPaths(answer, folder, asked) };
    this.cache.set(question, review);
    return review;
  }

  finish(): void {
    this.cache.discard();
  }

  /** The order is a nicety, so not even a Planner that is logged out may hold up the review. */
  private async plan(question: SkillQuestion): Promise<SkillPlan> {
    const { job, context } = this;
    await this.openClone();
    try {
      return await planSkills({ ...job, agent: context.team.roles.planner }, question, context);
    } catch (error) {
      if (error instanceof JobAborted && error.outcome.type === 'trouble')
        return { ids: [], error: error.outcome.message };
      if (error instanceof CtxdError && !context.signal.aborted) return { ids: [], error: error.message };
      throw error;
    }
  }

  /** Whatever the last run wrote is gone. The change's own instructions and programs for agents are in the diff, and not in force. */
  private async openClone(): Promise<void> {
    const { job, context } = this;
    const programs = context.team.agents.flatMap(programPaths);
    // A program may load the files beside it.
    const folders = programs.map(folderOf).filter((folder) => folder !== '' && !SOURCE_FOLDER.test(folder));
    const steers = (path: string): boolean =>
      STEERS_AGENTS.test(path) || programs.includes(path) || folders.includes(folderOf(path));
    const steering = job.base === null ? [] : this.reading.changes.filter(({ path }) => steers(path));
    const tree = await undo(context.repo.objects, job.tree, steering);
    await context.work.openToRead({ tree, head: job.head }, context);
  }

  private report(text: string): void {
    this.context.log.report({ type: 'progress', text });
  }
}

import * as z from 'zod';
import { readPersona } from '../context/persona.ts';
import { orderSkills, selectSkills } from '../context/skills.ts';
import { CtxdError } from '../core/errors.ts';
import type { Prompt } from '../core/schema/agent.ts';
import type { JobOf } from '../core/schema/job.ts';
import { Finding } from '../core/schema/outcome.ts';
import { type ReviewContext, type Skill, SkillPlan } from '../core/schema/skill.ts';
import { agentOf } from '../core/team.ts';
import { folderOf } from '../files/path-kinds.ts';
import { undo } from '../git/trees.ts';
import { SOURCE_FOLDER } from '../verify/classify.ts';
import { programPaths, STEERS_AGENTS } from '../verify/protected/steering.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted, runAgentForAnswer, unusable } from '../workspace/run-agent.ts';
import { apologyIn, confirmsIn, findingsIn, ReviewAnswer } from './answer.ts';
import { budgetStop } from './budget.ts';
import type { Reading } from './change.ts';
import { Memo } from './memo.ts';
import { planSkills } from './plan-skills.ts';
import { type Asking, editsInPart } from './prompt.ts';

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
  private readonly memo: Memo;

  constructor(
    private readonly job: JobOf<'review'>,
    private readonly reading: Reading,
    private readonly context: JobContext,
  ) {
    const { team, project } = context;
    // The role's agent counts and not the job's, so a fallback goes on where the Critic stopped, while a new Critic
    // starts afresh.
    const { name, cli, model } = agentOf(team, team.roles.critic);
    this.memo = new Memo(project, [job.base, job.tree, name, cli, model, team.autoCritic.requireSessionId]);
  }

  /** Lists the skills that apply, in the Planner's order or else the fixed one. */
  async skills(occasion: ReviewContext): Promise<Skill[]> {
    const skills = selectSkills(this.job.skills, occasion);
    if (!this.context.team.autoCritic.orderSkills || skills.length < 2) return orderSkills(skills, []);
    const question = { occasion, skills };
    const plan = this.memo.recall(question, SkillPlan) ?? (await this.plan(occasion, skills));
    this.memo.keep(question, plan);
    if (plan.error !== null) {
      this.report(`The Planner gave no order of skills, so the fixed one applies. ${plan.error}`);
    }
    return orderSkills(skills, plan.ids);
  }

  async review(index: number, promptFor: (asking: Asking) => Prompt): Promise<PartReview> {
    const { job, context, reading } = this;
    const question = promptFor({ persona: '', unusable: null }).text;
    const known = this.memo.recall(question, PartReview);
    if (known) return known;

    const progress = `part ${index + 1} of ${reading.parts.length}`;
    const overBudget = budgetStop(job, context);
    if (overBudget) {
      throw new JobAborted({ type: 'unfinished', message: `The review stopped before ${progress}. ${overBudget}` });
    }
    if (reading.parts.length > 1) this.report(progress);
    await this.openClone();
    const persona = await readPersona(job.agent, job.head, context);
    const prompt = promptFor({ persona, unusable: job.unusable.at(-1) ?? null });
    const request = { ...job, role: 'critic', access: 'read', prompt } as const;
    const { answer, sessionId } = await runAgentForAnswer(ReviewAnswer, request, context);
    const apology = apologyIn(answer);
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
    const findings = findingsIn(answer, folder, reading.parts[index]?.paths ?? []);
    const review = { findings, sessionId, confirms: confirmsIn(answer, folder, asked) };
    this.memo.keep(question, review);
    return review;
  }

  finish(): void {
    this.memo.discard();
  }

  /** The order is a nicety, so not even a Planner that is logged out may hold up the review. */
  private async plan(occasion: ReviewContext, skills: Skill[]): Promise<SkillPlan> {
    const { job, context } = this;
    await this.openClone();
    try {
      return await planSkills({ ...job, agent: context.team.roles.planner }, { occasion, skills }, context);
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

import * as z from 'zod';
import { orderSkills } from '../../context/skills/order.ts';
import { sumOf } from '../../core/lists.ts';
import type { SkillPlan } from '../../core/schema/skill.ts';
import { Word } from '../../files/yaml.ts';
import type { EvalCase } from './cases.ts';
import { METRICS, type Scores, score } from './metrics.ts';

export interface CaseResult extends Scores {
  name: string;
  plannedIds: string[];
  expectedOrder: string[];
  /** The skills that the plan left out, which follow it in the fixed order. */
  appendedIds: string[];
  /** It has no plan, so its expected order stood in for one. */
  selfScored: boolean;
  /** Why its plan counted as empty. */
  planError: string | null;
}

export interface Evaluation {
  summary: Scores & { cases: number; selfScored: number; unusablePlans: number };
  cases: CaseResult[];
}

const WrittenPlan = z.array(z.object({ id: Word }));

/** Scores each case on the Planner's answer to it, or else on the plan in the file. */
export function evaluate(cases: EvalCase[], answers: ReadonlyMap<string, SkillPlan> = new Map()): Evaluation {
  const results = cases.map((each) => evaluateCase(each, answers.get(each.name)));
  const means = METRICS.map((metric) => [metric, sumOf(results, (each) => each[metric]) / results.length]);
  const summary = {
    cases: results.length,
    ...(Object.fromEntries(means) as Scores),
    selfScored: results.filter(({ selfScored }) => selfScored).length,
    unusablePlans: results.filter(({ planError }) => planError !== null).length,
  };
  return { summary, cases: results };
}

function evaluateCase(evalCase: EvalCase, answer: SkillPlan | undefined): CaseResult {
  const { name, question, expectedOrder } = evalCase;
  const { ids, error } = answer ?? writtenPlan(evalCase);
  const plannedIds = orderSkills(question.skills, ids).map(({ id }) => id);
  const named = new Set(ids);
  const own = plannedIds.filter((id) => named.has(id));
  return {
    name,
    plannedIds,
    expectedOrder,
    appendedIds: plannedIds.slice(own.length),
    ...score(expectedOrder, plannedIds, own),
    selfScored: !answer && evalCase.plan === null,
    planError: error,
  };
}

function writtenPlan({ plan, expectedOrder }: EvalCase): SkillPlan {
  if (plan === null) return { ids: expectedOrder, error: null };
  const steps = WrittenPlan.safeParse(plan).data;
  if (!steps) return { ids: [], error: 'The plan is not a list of objects that each have an "id".' };
  return { ids: steps.map(({ id }) => id), error: null };
}

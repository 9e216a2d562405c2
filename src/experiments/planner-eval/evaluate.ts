import * as z from 'zod';
import { orderSkills } from '../../context/skills.ts';
import { UsageError } from '../../core/errors.ts';
import { sumOf } from '../../core/lists.ts';
import type { SkillPlan } from '../../core/schema/skill.ts';
import { readJsonFile } from '../../files/data.ts';
import { Word } from '../../files/yaml.ts';
import type { EvalCase } from './cases.ts';

export const METRICS = ['exactMatch', 'top1Match', 'coverage', 'planCoverage', 'mrr', 'ndcg'] as const;
type Metric = (typeof METRICS)[number];
export type Scores = Record<Metric, number>;

/** `planned` is the order that a review would use, and `named` those ids in it that the plan itself gave. */
function score(expected: string[], planned: string[], named: string[]): Scores {
  return {
    exactMatch: Number(planned.length === expected.length && planned.every((id, index) => id === expected[index])),
    top1Match: Number(planned[0] === expected[0]),
    coverage: coverage(expected, planned),
    planCoverage: coverage(expected, named),
    mrr: reciprocalRank(expected, planned),
    ndcg: expected.length === 0 ? 1 : discountedGain(expected, planned) / discountedGain(expected, expected),
  };
}

function coverage(expected: string[], ids: string[]): number {
  const given = new Set(ids);
  return expected.length === 0 ? 1 : expected.filter((id) => given.has(id)).length / expected.length;
}

function reciprocalRank([first]: string[], planned: string[]): number {
  if (first === undefined) return 1;
  return planned.includes(first) ? 1 / (planned.indexOf(first) + 1) : 0;
}

/** Of n expected ids the first gains n and the last 1. */
function discountedGain(expected: string[], order: string[]): number {
  const gains = new Map(expected.map((id, index) => [id, expected.length - index]));
  return order.reduce((sum, id, index) => sum + (gains.get(id) ?? 0) / Math.log2(index + 2), 0);
}

export interface CaseResult extends Scores {
  name: string;
  plannedIds: string[];
  expectedOrder: string[];
  /** The skills that the plan left out follow it in the fixed order. */
  appendedIds: string[];
  /** The case has no plan, so its expected order stood in for one. */
  selfScored: boolean;
  /** A plan with an error counts as empty. */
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

export interface Shift {
  name: string;
  metric: Metric;
  before: number;
  after: number;
}

export interface Comparison {
  worse: Shift[];
  better: Shift[];
  /** A case on one side only cannot be compared. */
  added: string[];
  removed: string[];
}

const share = z.number().min(0).max(1);
/** The last two metrics are ctxd's own, so a snapshot from another evaluator lacks them. */
const SavedCase = z.object({
  name: z.string(),
  exactMatch: share,
  top1Match: share,
  coverage: share,
  mrr: share,
  ndcg: share.optional(),
  planCoverage: share.optional(),
});
type SavedCase = z.infer<typeof SavedCase>;

/** Less than this is the rounding of floating point. */
const NOISE = 1e-9;

/** A snapshot with no case in common could never show one to be worse, so it is refused. */
export function readSnapshot(path: string, cases: EvalCase[]): SavedCase[] {
  const saved = readJsonFile(path, z.object({ cases: z.array(SavedCase) })).cases;
  const names = new Set(cases.map(({ name }) => name));
  if (saved.some(({ name }) => names.has(name))) return saved;
  throw new UsageError(`${path} holds none of these cases. Make a snapshot of them with --save.`);
}

/** Compares case by case, since a mean lets one case's gain hide another's loss. */
export function compare(saved: SavedCase[], results: CaseResult[]): Comparison {
  const earlier = new Map(saved.map((each) => [each.name, each]));
  const current = new Set(results.map(({ name }) => name));
  const shifts = results.flatMap((result) =>
    METRICS.flatMap((metric) => {
      const before = earlier.get(result.name)?.[metric];
      return before === undefined ? [] : { name: result.name, metric, before, after: result[metric] };
    }),
  );
  return {
    worse: shifts.filter(({ before, after }) => after < before - NOISE),
    better: shifts.filter(({ before, after }) => after > before + NOISE),
    added: [...current].filter((name) => !earlier.has(name)),
    removed: [...earlier.keys()].filter((name) => !current.has(name)),
  };
}

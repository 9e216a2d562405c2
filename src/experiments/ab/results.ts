import { join } from 'node:path';
import { mean, sum } from 'simple-statistics';
import * as z from 'zod';
import { TrialResult } from '../../core/schema/experiment.ts';
import { pathsIn } from '../../files/folder.ts';
import type { Project } from '../../files/project.ts';
import { readRecords } from '../../journal/records.ts';
import { recordsDir } from '../file.ts';
import { type Comparison, compare, computeMetric, METRICS, type Metric, type Pair, type Score } from './compare.ts';
import { ARMS, type ArmName } from './file.ts';

const LeftOut = z.object({ id: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;

/** A plan row is written each time the command sets to work. The last one says what is reported. */
export const PlanRow = z.object({
  type: z.literal('plan'),
  at: z.string(),
  name: z.string(),
  metric: z.enum(METRICS),
  arms: z.record(z.enum(ARMS), z.string()),
  tasks: z.array(z.object({ id: z.string(), landed: z.string() })),
  leftOut: z.array(LeftOut).default([]),
  repetitions: z.number(),
  /** The trials before this row no longer count. */
  fresh: z.boolean(),
});
export type PlanRow = z.infer<typeof PlanRow>;

export const TrialRow = z.object({
  type: z.literal('trial'),
  at: z.string(),
  featureId: z.string(),
  landed: z.string(),
  arm: z.enum(ARMS),
  repetition: z.number(),
  /** Only `passed` and `failed` count towards the result. The others are kept for their cost. */
  ending: z.enum([...TrialResult.shape.ending.options, 'interrupted']),
  attempts: z.number(),
  message: z.string().nullable(),
  durationMs: z.number(),
  /** Only known costs are summed, and `costComplete` says whether all were known. */
  costUsd: z.number(),
  costComplete: z.boolean(),
  tokens: z.number().nullable(),
  /** The model is named as the agent's CLI reported it. */
  model: z.string().nullable(),
  promptHash: z.string().nullable(),
});
export type TrialRow = z.infer<typeof TrialRow>;

type TrialKey = Pick<TrialRow, 'landed' | 'arm' | 'repetition'>;

export function hasVerdict({ ending }: TrialRow): boolean {
  return ending === 'passed' || ending === 'failed';
}

/** Returns the function that finds a trial's verdict, if it has one. */
export function indexVerdicts(rows: readonly TrialRow[]): (key: TrialKey) => TrialRow | undefined {
  const keyOf = ({ landed, arm, repetition }: TrialKey): string => `${landed} ${arm} ${repetition}`;
  const decided = new Map(rows.filter(hasVerdict).map((row) => [keyOf(row), row]));
  return (key) => decided.get(keyOf(key));
}

const TRIALS_FILE = 'trials.jsonl';
const Row = z.discriminatedUnion('type', [PlanRow, TrialRow]);

/** Returns every experiment that has compared at least one task, the latest first. */
export function readExperiments(project: Project): AbResult[] {
  return pathsIn(recordsDir(project, 'ab'))
    .map((folder) => readTrials(join(folder, TRIALS_FILE)))
    .flatMap(({ plan, trials }) => (plan ? computeResult(plan, trials) : []))
    .filter(({ n }) => n > 0)
    .sort((a, b) => b.at.localeCompare(a.at));
}

export function trialsPath(project: Project, key: string): string {
  return join(recordsDir(project, 'ab'), key, TRIALS_FILE);
}

export function readTrials(path: string): { plan: PlanRow | null; trials: TrialRow[] } {
  let plan: PlanRow | null = null;
  let trials: TrialRow[] = [];
  for (const row of readRecords(path, Row)) {
    if (row.type === 'trial') trials.push(row);
    else {
      plan = row;
      if (row.fresh) trials = [];
    }
  }
  return { plan, trials };
}

interface ArmResult extends Record<Metric, number | null> {
  description: string;
  /** The models are named as the agent's CLI reported them. */
  models: string[];
}

export interface AbResult extends Comparison {
  name: string;
  /** The time is that of the last run. */
  at: string;
  metric: Metric;
  arms: Record<ArmName, ArmResult>;
  n: number;
  tasks: (Pair & { id: string; repetitions: number })[];
  leftOut: LeftOut[];
  complete: boolean;
  /** Interrupted trials count towards the spend too. */
  costUsd: number | null;
  costComplete: boolean;
}

/** Returns the result so far. Only repetitions that both arms have finished count. */
export function computeResult(plan: PlanRow, rows: readonly TrialRow[]): AbResult {
  const verdictOf = indexVerdicts(rows);
  const latest = new Map(rows.map((row) => [row.landed, row]));
  const unfit = new Map(rows.filter(({ ending }) => ending === 'unfit').map((row) => [row.landed, row.message]));
  const repetitions = Array.from({ length: plan.repetitions }, (_, index) => index + 1);
  const tasks: AbResult['tasks'] = [];
  const leftOut = [...plan.leftOut];
  let complete = true;
  for (const { id, landed } of plan.tasks) {
    const both = repetitions.flatMap((repetition) => {
      const control = verdictOf({ landed, repetition, arm: 'control' });
      const test = verdictOf({ landed, repetition, arm: 'test' });
      return control && test ? { control, test } : [];
    });
    const isUnfit = both.length === 0 && unfit.has(landed);
    complete &&= both.length === plan.repetitions || isUnfit || latest.get(landed)?.ending === 'unfit';
    if (isUnfit) leftOut.push({ id, reason: unfit.get(landed) ?? '' });
    if (both.length === 0) continue;
    const control = scoreTrials(both.map((pair) => pair.control));
    const test = scoreTrials(both.map((pair) => pair.test));
    if (plan.metric === 'costPerSuccess' && (control.costUsd === null || test.costUsd === null)) {
      leftOut.push({ id, reason: 'The cost of one of its trials is unknown.' });
    } else tasks.push({ id, repetitions: both.length, control, test });
  }
  const costUsd = sum(rows.map((row) => row.costUsd));
  const costComplete = rows.every((row) => row.costComplete);
  return {
    ...compare(tasks, plan.metric),
    name: plan.name,
    at: rows.at(-1)?.at ?? plan.at,
    metric: plan.metric,
    arms: { control: armResult('control', plan, tasks, rows), test: armResult('test', plan, tasks, rows) },
    n: tasks.length,
    tasks,
    leftOut,
    complete,
    costUsd: costUsd === 0 && !costComplete ? null : costUsd,
    costComplete,
  };
}

function scoreTrials(trials: TrialRow[]): Score {
  const share = (test: (trial: TrialRow) => boolean): number => trials.filter(test).length / trials.length;
  return {
    successRate: share(({ ending }) => ending === 'passed'),
    firstAttemptRate: share(({ ending, attempts }) => ending === 'passed' && attempts === 1),
    costUsd: trials.every((trial) => trial.costComplete) ? mean(trials.map((trial) => trial.costUsd)) : null,
  };
}

function armResult(arm: ArmName, plan: PlanRow, pairs: Pair[], rows: readonly TrialRow[]): ArmResult {
  const metrics = Object.fromEntries(METRICS.map((metric) => [metric, computeMetric(pairs, arm, metric)]));
  const models = new Set(rows.flatMap((row) => (row.arm === arm && row.model) || []));
  return { description: plan.arms[arm], models: [...models], ...(metrics as Record<Metric, number | null>) };
}

import { mean, sum } from 'simple-statistics';
import { type Comparison, compare, METRICS, type Metric, metricOf, type Pair, type Score } from './compare.ts';
import type { ArmName } from './file.ts';
import { type LeftOut, type PlanRow, type TrialRow, verdictsIn } from './rows.ts';

interface ArmResult extends Record<Metric, number | null> {
  description: string;
  /** As the agent's CLI reported them. */
  models: string[];
}

export interface AbResult extends Comparison {
  name: string;
  /** When it last ran. */
  at: string;
  metric: Metric;
  arms: Record<ArmName, ArmResult>;
  /** The number of tasks compared. */
  n: number;
  tasks: (Pair & { id: string; repetitions: number })[];
  leftOut: LeftOut[];
  /** False while trials are left to run. */
  complete: boolean;
  /** All known spend, that of interrupted trials included. */
  costUsd: number | null;
  costComplete: boolean;
}

/** The result so far. Only repetitions that both arms have finished count. */
export function resultOf(plan: PlanRow, rows: readonly TrialRow[]): AbResult {
  const verdictOf = verdictsIn(rows);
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
    const control = scoreOf(both.map((pair) => pair.control));
    const test = scoreOf(both.map((pair) => pair.test));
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

function scoreOf(trials: TrialRow[]): Score {
  const share = (test: (trial: TrialRow) => boolean): number => trials.filter(test).length / trials.length;
  return {
    successRate: share(({ ending }) => ending === 'passed'),
    firstAttemptRate: share(({ ending, attempts }) => ending === 'passed' && attempts === 1),
    costUsd: trials.every((trial) => trial.costComplete) ? mean(trials.map((trial) => trial.costUsd)) : null,
  };
}

function armResult(arm: ArmName, plan: PlanRow, pairs: Pair[], rows: readonly TrialRow[]): ArmResult {
  const metrics = Object.fromEntries(METRICS.map((metric) => [metric, metricOf(pairs, arm, metric)]));
  const models = new Set(rows.flatMap((row) => (row.arm === arm && row.model) || []));
  return { description: plan.arms[arm], models: [...models], ...(metrics as Record<Metric, number | null>) };
}

import { sum } from 'simple-statistics';
import { knownCost } from '../../core/machine/spend.ts';
import type { TrialJob } from '../../core/schema/experiment.ts';
import type { AgentRun } from '../../core/schema/outcome.ts';
import type { ExperimentReport } from '../../core/schema/remote.ts';
import { usd } from '../../core/text.ts';
import { fillSlots, type JobPool } from '../pool.ts';
import type { Experiment } from './file.ts';
import { type Trial, usualCost } from './plan.ts';
import { hasVerdict, type TrialRow } from './results.ts';

interface Series {
  experiment: Experiment;
  attempts: number;
  trials: readonly Trial[];
  done: readonly TrialRow[];
  signal: AbortSignal;
  onStart(trial: Trial): void;
  onRow(row: TrialRow): void;
}

export interface EarlyStop {
  cause: 'budget' | 'infrastructure' | 'interrupted';
  message: string;
}

const CUT_SHORT: EarlyStop = {
  cause: 'budget',
  message: 'The budget ran out during a trial. Raise it with --budget to go on.',
};

/** Runs the trials in order, as many at once as the pool takes. */
export async function runTrials(pool: JobPool, series: Series): Promise<EarlyStop | null> {
  const { experiment, signal } = series;
  const rows = [...series.done];
  let waiting = [...series.trials];
  let heldUsd = 0;
  let halt: EarlyStop | null = null;
  let refusal: string | null = null;

  const run = async (trial: Trial, maxUsd: number | null): Promise<void> => {
    heldUsd += maxUsd ?? 0;
    series.onStart(trial);
    const report = await pool.run(buildJob(trial, series, maxUsd));
    heldUsd -= maxUsd ?? 0;
    const row = buildRow(trial, report, signal);
    rows.push(row);
    series.onRow(row);
    if ('trouble' in report) halt = { cause: 'infrastructure', message: `${row.featureId}: ${report.trouble}` };
    if (row.ending === 'over_budget') halt ??= CUT_SHORT;
    if (row.ending === 'unfit') waiting = waiting.filter(({ task }) => task !== trial.task);
  };

  await fillSlots(pool, (freeSlots) => {
    const [trial] = waiting;
    if (!trial || halt || signal.aborted) return null;
    const allowed = allowance(experiment.budgetUsd, rows, { heldUsd, freeSlots });
    // A trial under way may yet give back some of what is held for it.
    refusal = 'refusal' in allowed ? allowed.refusal : null;
    if ('refusal' in allowed) return null;
    waiting.shift();
    return run(trial, allowed.maxUsd);
  });
  if (halt || waiting.length === 0) return halt;
  return { cause: refusal === null ? 'interrupted' : 'budget', message: refusal ?? 'Interrupted.' };
}

function buildJob({ task: { replay }, arm, repetition }: Trial, series: Series, maxUsd: number | null): TrialJob {
  return {
    task: 'trial',
    id: `${replay.spec.id}-${arm}-${repetition}`,
    commits: [replay.base, replay.landed],
    ...series.experiment.arms[arm],
    replay,
    attempts: series.attempts,
    maxUsd,
  };
}

function buildRow({ task, arm, repetition }: Trial, report: ExperimentReport, signal: AbortSignal): TrialRow {
  const { runs } = report;
  const result = 'result' in report && report.result.task === 'trial' ? report.result : null;
  return {
    type: 'trial',
    at: new Date().toISOString(),
    featureId: task.replay.spec.id,
    landed: task.replay.landed,
    arm,
    repetition,
    ending: result?.ending ?? 'interrupted',
    attempts: result?.attempts ?? 0,
    message: 'trouble' in report ? report.trouble : (result?.message ?? null),
    durationMs: result?.durationMs ?? sum(runs.map(({ durationMs }) => durationMs)),
    costUsd: knownCost(runs),
    // A job that was withdrawn does not report what it had spent.
    costComplete: runs.every(isPriced) && (result !== null || !signal.aborted),
    tokens: tokensOf(runs),
    model: runs.at(-1)?.model ?? null,
    promptHash: runs.at(-1)?.promptHash ?? null,
  };
}

function isPriced({ usage }: AgentRun): boolean {
  return usage.costUsd !== null && !usage.partial;
}

function tokensOf(runs: AgentRun[]): number | null {
  const counts = runs.flatMap(({ usage }) => [usage.inputTokens, usage.outputTokens]);
  return counts.length > 0 && counts.every((each) => each !== null) ? sum(counts) : null;
}

type Allowance = { maxUsd: number | null } | { refusal: string };

/** Sums of cents are not exact in floating point. */
const TOLERANCE = 1e-9;

/**
 * Returns what the next trial may spend: its share of what is neither spent nor held for the trials under way. A trial
 * that would probably be cut short is not started, since its cost would buy nothing.
 */
function allowance(
  budgetUsd: number | null,
  done: readonly TrialRow[],
  { heldUsd, freeSlots }: { heldUsd: number; freeSlots: number },
): Allowance {
  if (budgetUsd === null) return { maxUsd: null };
  const usual = usualCost(done);
  if (usual === null && done.some(hasVerdict)) {
    return { refusal: 'The agent reports no cost, so no budget can be kept. Run it again without one.' };
  }
  // A trial of unknown cost is charged as a usual one.
  const spent = sum(done.map((row) => (row.costComplete ? row.costUsd : Math.max(row.costUsd, usual ?? 0))));
  const left = budgetUsd - spent - heldUsd;
  const needed = usual ?? 0;
  if (left > TOLERANCE && left + TOLERANCE >= needed) return { maxUsd: Math.max(left / freeSlots, needed) };
  return {
    refusal: `${usd(spent)} of the ${usd(budgetUsd)} budget is spent, which leaves too little for another trial. Raise it with --budget to go on.`,
  };
}

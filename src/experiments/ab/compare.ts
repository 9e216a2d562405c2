import { mean, sum } from 'simple-statistics';
import { ALPHA, type Interval, signFlipInterval, signFlipTest } from './sign-flip.ts';

export const METRICS = ['successRate', 'firstAttemptRate', 'costPerSuccess'] as const;
export type Metric = (typeof METRICS)[number];

/** A score is that of one arm on one task, averaged over the repetitions. */
export interface Score {
  successRate: number;
  firstAttemptRate: number;
  /** The cost is null unless every trial's is known. */
  costUsd: number | null;
}

export interface Pair {
  control: Score;
  test: Score;
}

export interface Comparison {
  control: number | null;
  test: number | null;
  /**
   * The improvement is in the metric's own unit. Above zero, the test arm is better: a higher rate, or a lower cost.
   */
  improvement: number | null;
  interval: Interval | null;
  pValue: number | null;
  /** The p-value is not exact where the sign patterns were sampled. */
  exact: boolean;
  isSignificant: boolean;
}

const DIGITS = 9;

/** Compares the arms with the task as the unit. */
export function compare(pairs: readonly Pair[], metric: Metric): Comparison {
  const [control, test] = [computeMetric(pairs, 'control', metric), computeMetric(pairs, 'test', metric)];
  if (control === null || test === null) {
    return { control, test, improvement: null, interval: null, pValue: null, exact: true, isSignificant: false };
  }
  const isCost = metric === 'costPerSuccess';
  const differences = isCost ? savings(pairs) : pairs.map((pair) => pair.test[metric] - pair.control[metric]);
  const { pValue, exact } = signFlipTest(differences);
  const isSignificant = pValue <= ALPHA;
  const improvement = rounded(mean(differences));
  const inverted = signFlipInterval(differences);
  const bounds = isCost ? inverted : rateInterval(inverted, improvement, pairs.length, isSignificant);
  const interval: Interval | null = bounds && [rounded(bounds[0]), rounded(bounds[1])];
  return { control, test, improvement, interval, pValue, exact, isSignificant };
}

/** Cost per success is all spend over the successes, so failed trials count. */
export function computeMetric(pairs: readonly Pair[], arm: keyof Pair, metric: Metric): number | null {
  const scores = pairs.map((pair) => pair[arm]);
  if (scores.length === 0) return null;
  if (metric !== 'costPerSuccess') return rounded(mean(scores.map((score) => score[metric])));
  const successes = successesOf(scores);
  return successes === 0 || scores.some(({ costUsd }) => costUsd === null) ? null : rounded(costOf(scores) / successes);
}

/**
 * Returns each task's share in the difference of the arms' cost per success, scaled so that the mean is that
 * difference. A task without a success has no ratio of its own, so a success is credited at the pooled price, which no
 * swap of arms changes.
 */
function savings(pairs: readonly Pair[]): number[] {
  const [controls, tests] = [pairs.map(({ control }) => control), pairs.map(({ test }) => test)];
  const price = (costOf(controls) + costOf(tests)) / (successesOf(controls) + successesOf(tests));
  const scale = (pairs.length / 2) * (1 / successesOf(controls) + 1 / successesOf(tests));
  const excess = ({ costUsd, successRate }: Score): number => (costUsd ?? 0) - price * successRate;
  return pairs.map(({ control, test }) => scale * (excess(control) - excess(test)));
}

/**
 * Tasks that all gave the same difference would give an interval of no width. So it also allows for the largest share
 * of quite different tasks that this many could have missed, though never against the test's own verdict.
 */
function rateInterval(inverted: Interval | null, effect: number, tasks: number, isSignificant: boolean): Interval {
  if (!inverted) return [-1, 1];
  const missed = 1 - (ALPHA / 2) ** (1 / tasks);
  const towards = (extreme: number): number => (1 - missed) * effect + missed * extreme;
  const worst = isSignificant && effect > 0 ? 0 : -1;
  const best = isSignificant && effect < 0 ? 0 : 1;
  return [Math.min(inverted[0], towards(worst)), Math.max(inverted[1], towards(best))];
}

function successesOf(scores: readonly Score[]): number {
  return sum(scores.map(({ successRate }) => successRate));
}

function costOf(scores: readonly Score[]): number {
  return sum(scores.map(({ costUsd }) => costUsd ?? 0));
}

/** Adding zero turns -0 into 0. */
function rounded(value: number): number {
  return Number(value.toFixed(DIGITS)) + 0;
}

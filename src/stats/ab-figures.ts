import { usd } from '../core/text.ts';
import type { Metric } from '../experiments/ab/compare.ts';
import { percent } from './figures.ts';

// An experiment's numbers in words, the same in the terminal and in the report.

export const METRIC_LABELS: Record<Metric, string> = {
  successRate: 'Success rate',
  firstAttemptRate: 'First-attempt rate',
  costPerSuccess: 'Cost per success',
};

export function valueText(value: number, metric: Metric): string {
  return metric === 'costPerSuccess' ? usd(value) : percent(value);
}

/** The report passes the true minus sign. The terminal keeps to ASCII. */
export function differenceText(value: number, metric: Metric, minus = '-'): string {
  const size = metric === 'costPerSuccess' ? usd(Math.abs(value)) : `${(Math.abs(value) * 100).toFixed(1)} points`;
  return `${value < 0 ? minus : '+'}${size}`;
}

/** A ratio of skewed costs is not symmetric about its effect, which the interval assumes. */
export function intervalName(metric: Metric): string {
  return metric === 'costPerSuccess' ? 'rough interval' : '95% interval';
}

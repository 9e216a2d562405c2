import { count, duration, usd } from '../core/text.ts';
import { costText } from '../core/view/narrate.ts';
import type { DriftRun } from '../drift/runs.ts';
import type { Metric } from '../experiments/ab/compare.ts';
import type { RateName } from './metrics.ts';
import { type Group, localDay, type Stats } from './stats.ts';

/** A figure is a metric in words, so that the terminal and the report say the same. */
export interface Figure {
  label: string;
  value: string;
  detail: string;
}

export const NO_TASKS = 'There is no task to count. A feature becomes one when a Worker runs on it; see `ctxd status`.';
const COUNTED_APART = 'Tasks with different models or prompt structures are counted apart.';

const UNKNOWN = 'unknown';
const DRIFT_RUNS_SHOWN = 8;

const RATE_LABELS: [RateName, label: string, whenEmpty: string][] = [
  ['fullSuccessRate', 'Full success', 'no task has ended'],
  ['firstAttemptRate', 'First attempt', 'no task has ended'],
  ['buildSuccessRate', 'Build', 'no build gate ran'],
  ['lintSuccessRate', 'Lint', 'no lint gate ran'],
  ['testSuccessRate', 'Tests', 'no test ran'],
  ['humanApprovalRate', 'Human approval', 'none approved or rejected'],
];

/** Returns null where only `--by` sets the groups apart. */
export function apartText(groups: readonly Group[]): string | null {
  const conditions = new Set(groups.map(({ stamp }) => JSON.stringify(stamp)));
  return conditions.size > 1 ? COUNTED_APART : null;
}

export function groupName({ stamp, by }: Group): string {
  const models = [stamp.model, stamp.agent && `${stamp.agent} (model unknown)`].filter(Boolean).join(' + ');
  const splits = Object.entries(by).flatMap(([name, value]) => (name === 'model' ? [] : `${name} ${value}`));
  return [`${stamp.mixed ? 'Mixed: ' : ''}${models}`, `prompt ${stamp.promptHash}`, ...splits].join(', ');
}

export function groupSize({ tasks, open, strategies }: Group): string {
  return `${count(tasks, 'task')}${open > 0 ? `, ${open} still open` : ''}; context: ${strategies.join(', ') || UNKNOWN}`;
}

export function rateFigures(group: Group): Figure[] {
  return RATE_LABELS.map(([name, label, whenEmpty]) => {
    const { successes, n, interval } = group.rates[name];
    const detail = interval ? `${successes} of ${n}; 95% interval ${interval.map(percent).join(' to ')}` : whenEmpty;
    return { label, value: percent(group[name]), detail };
  });
}

export function spendFigures(group: Group): Figure[] {
  const { successes, costUsd, costComplete, successPerToken, totalTokens, tokensComplete, timePerSuccess } = group;
  const none = successes === 0 ? 'no success' : UNKNOWN;
  const cost = costUsd === null || successes === 0 ? none : costText(costUsd / successes, costComplete);
  const perMillion = successPerToken && Number((successPerToken * 1e6).toPrecision(3)).toLocaleString('en');
  const tokens = `${tokensComplete ? '' : 'at least '}${totalTokens?.toLocaleString('en')} tokens in all`;
  return [
    {
      label: 'Cost per success',
      value: cost,
      detail: costUsd === null ? '' : `${costText(costUsd, costComplete)} in all`,
    },
    { label: 'Time per success', value: timePerSuccess === null ? none : duration(timePerSuccess * 1000), detail: '' },
    {
      label: 'Successes per million tokens',
      value: perMillion === null ? UNKNOWN : `${tokensComplete || !perMillion ? '' : 'at most '}${perMillion}`,
      detail: totalTokens === null ? '' : tokens,
    },
    {
      label: 'Waste',
      value: percent(group.wasteRatio),
      detail: group.wasteRatio === null ? '' : 'of the known tokens went to failed work',
    },
  ];
}

export function relevanceFigures(group: Group): Figure[] {
  const whyUnknown = group.relevanceTasks === 0 ? 'no agent said what it read' : 'nothing to count';
  const share = (label: string, value: number | null, detail: string): Figure => ({
    label,
    value: percent(value),
    detail: value === null ? whyUnknown : detail,
  });
  const tasks = count(group.relevanceTasks, 'task');
  return [
    share('File utilisation', group.fileUtilization, `of the files given were used, in ${tasks}`),
    share('Line relevance', group.lineRelevance, 'of the lines given were in used files'),
    share('Missing context', group.missingContext, 'of the files used were not given'),
    share('Unused context', group.unusedContext, 'of the tokens given were in unused files'),
  ];
}

/** Returns null when every known and unknown cost is in a group. */
export function outsideText({ outside: { featuresWithoutWorker, costUsd, costComplete } }: Stats): string | null {
  if (featuresWithoutWorker === 0 && costUsd === null && costComplete) return null;
  const features = featuresWithoutWorker > 0 ? `${count(featuresWithoutWorker, 'feature')} without a Worker, and ` : '';
  return `In no group: ${features}any plans, dispatches, reviews and experiments (${costText(costUsd, costComplete)}).`;
}

export function neededPersonText({ neededPerson: { features, of, reasons } }: Stats): string | null {
  if (of === 0) return null;
  const why = reasons.map((each) => `${each.reason.replaceAll('_', ' ')} (${each.features})`).join(', ');
  return `${features} of ${count(of, 'feature')} needed a person${why && `: ${why}`}.`;
}

export function escalatedText({ escalated: { features, passed, costUsd, costComplete } }: Stats): string | null {
  if (features === 0) return null;
  return `${count(features, 'feature')} went to a stronger agent, and ${passed} then passed (${costText(costUsd, costComplete)}).`;
}

export function driftText(runs: readonly DriftRun[]): string {
  const shown = runs.slice(-DRIFT_RUNS_SHOWN);
  const [first, last] = [shown[0], shown.at(-1)];
  if (!first || !last) return 'No drift check is recorded. `ctxd drift` makes one.';
  const now = `${count(last.issues, 'drift issue')} on ${localDay(last.at)}${last.issues > 0 ? ` (${last.severity})` : ''}`;
  if (shown.length === 1) return `${now}.`;
  return `${now}. Since ${localDay(first.at)}: ${shown.map(({ issues }) => issues).join(' → ')}.`;
}

export function percent(share: number | null): string {
  if (share === null) return UNKNOWN;
  const whole = Math.round(share * 100);
  // 199 of 200 is not all, and 1 of 3,000 is not none.
  if (whole === 100 && share < 1) return `${Math.min(share * 100, 99.9).toFixed(1)}%`;
  if (whole === 0 && share > 0) return `${Math.max(share * 100, 0.1).toFixed(1)}%`;
  return `${whole}%`;
}

// The terminal and the report put an experiment's numbers in the same words.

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

import { sum } from 'simple-statistics';
import { sumOf, tally } from '../core/lists.ts';
import type { Relevance } from './record/relevance.ts';
import type { TaskRow } from './record/rows.ts';
import { sumKnown } from './record/spend.ts';

/** Each function gives its rate's answer for one task. Null leaves the task out of that rate. */
export const RATES = {
  buildSuccessRate: (row) => row.buildPassed,
  lintSuccessRate: (row) => row.lintPassed,
  testSuccessRate: (row) => row.testsPassed,
  fullSuccessRate: (row) => row.outcome === 'passed',
  firstAttemptRate: (row) => row.outcome === 'passed' && row.attempts === 1,
  humanApprovalRate: (row) => row.approved,
} satisfies Record<string, (row: TaskRow) => boolean | null>;
export type RateName = keyof typeof RATES;

interface Rate {
  successes: number;
  n: number;
  interval: [number, number] | null;
}

export interface FileCount {
  path: string;
  tasks: number;
}

/** docs/metrics.md defines each metric. */
export interface Metrics extends Record<RateName, number | null>, RelevanceMetrics {
  tasks: number;
  open: number;
  successes: number;
  rates: Record<RateName, Rate>;
  totalTokens: number | null;
  tokensComplete: boolean;
  costUsd: number | null;
  costComplete: boolean;
  successPerToken: number | null;
  wasteRatio: number | null;
  costPerSuccess: number | null;
  timePerSuccess: number | null;

  failures: { place: string; attempts: number }[];
}

const FILES_LISTED = 10;

export function computeMetrics(rows: readonly TaskRow[]): Metrics {
  const ended = rows.filter(({ outcome }) => outcome !== 'open');
  const counted = Object.entries(RATES).map(([name, answerOf]) => [name, computeRate(ended.map(answerOf))] as const);
  const rates = Object.fromEntries(counted) as Metrics['rates'];
  const shares = Object.fromEntries(counted.map(([name, { successes, n }]) => [name, ratio(successes, n)]));
  const { successes } = rates.fullSuccessRate;
  const totalTokens = sumKnown(rows.map((row) => row.totalTokens)).known;
  const costUsd = sumKnown(rows.map((row) => row.costUsd)).known;
  const tokens = rows.every((row) => row.workerTokensKnown) ? totalTokens : null;
  const cost = rows.every((row) => row.workerCostKnown) ? costUsd : null;
  const places = rows.flatMap(({ failures }) => failures.map(({ place }) => place));
  return {
    tasks: rows.length,
    open: rows.length - ended.length,
    successes,
    ...(shares as Record<RateName, number | null>),
    rates,
    totalTokens,
    tokensComplete: rows.every((row) => row.tokensComplete),
    costUsd,
    costComplete: rows.every((row) => row.costComplete),
    successPerToken: ratio(successes, tokens),
    wasteRatio: ratio(sum(rows.map((row) => row.wastedTokens ?? 0)), tokens),
    costPerSuccess: ratio(cost, successes),
    timePerSuccess: ratio(sum(rows.map((row) => row.durationMs)) / 1000, successes),
    ...relevanceMetrics(rows.flatMap((row) => row.relevance ?? [])),
    failures: byFrequency(places).map(([place, attempts]) => ({ place, attempts })),
  };
}

interface RelevanceMetrics {
  relevanceTasks: number;
  fileUtilization: number | null;
  lineRelevance: number | null;
  missingContext: number | null;
  unusedContext: number | null;
  mostMissing: FileCount[];
  mostUnused: FileCount[];
}

function relevanceMetrics(all: readonly Relevance[]): RelevanceMetrics {
  const missing = all.flatMap((each) => each.missing);
  const unused = all.flatMap((each) => each.unused);
  const total = (name: Exclude<keyof Relevance, 'missing' | 'unused'>): number => sumOf(all, (each) => each[name]);
  return {
    relevanceTasks: all.length,
    fileUtilization: ratio(total('givenFiles') - unused.length, total('givenFiles')),
    lineRelevance: ratio(total('usedLines'), total('givenLines')),
    missingContext: ratio(missing.length, total('neededFiles')),
    unusedContext: ratio(total('unusedTokens'), total('givenTokens')),
    mostMissing: mostFrequent(missing),
    mostUnused: mostFrequent(unused),
  };
}

function mostFrequent(paths: readonly string[]): FileCount[] {
  const listed = byFrequency(paths).slice(0, FILES_LISTED);
  return listed.map(([path, tasks]) => ({ path, tasks }));
}

function computeRate(answers: readonly (boolean | null)[]): Rate {
  const n = answers.filter((answer) => answer !== null).length;
  const successes = answers.filter(Boolean).length;
  return { successes, n, interval: wilsonInterval(successes, n) };
}

function ratio(part: number | null, whole: number | null): number | null {
  return part === null || !whole ? null : part / whole;
}

/** The most frequent value comes first, and equals follow the order of their names. */
export function byFrequency(values: readonly string[]): [value: string, times: number][] {
  return [...tally(values.toSorted())].sort((a, b) => b[1] - a[1]);
}

/** The standard normal distribution leaves 2.5% in each tail beyond this quantile. */
const Z = 1.959963984540054;

/** Returns Wilson's 95% score interval for a rate. Unlike the usual one, it has a width at 0 of n and at n of n. */
export function wilsonInterval(successes: number, n: number): [low: number, high: number] | null {
  if (n === 0) return null;
  const centre = (successes + Z ** 2 / 2) / (n + Z ** 2);
  const reach = (Z / (n + Z ** 2)) * Math.sqrt((successes * (n - successes)) / n + Z ** 2 / 4);
  return [successes === 0 ? 0 : centre - reach, successes === n ? 1 : centre + reach];
}

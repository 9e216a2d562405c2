import { oneLine } from '../../core/text.ts';
import type { AbResult } from '../../experiments/ab/result.ts';
import { groupName } from '../figures.ts';
import type { TaskRow } from '../record/row.ts';
import type { Stats } from '../stats.ts';

/** A canvas has a greatest height. */
export const TIMELINE_FEATURES = 400;

interface Point {
  x: number;
  y: number;
}

/** What `config/report/charts.js` draws. Times are in milliseconds. */
interface ChartData {
  timeline: { id: string; behavior: string; jobs: { phase: string; at: number; ms: number }[] }[];
  groups: { name: string; cost: Point[]; success: Point[]; failures: Record<string, number> }[];
  experiments: { effect: number | null; interval: [number, number] | null; isCost: boolean }[];
  drift: Point[];
}

export function chartData({ episodes, groups, drift }: Stats, experiments: readonly AbResult[]): ChartData {
  return {
    timeline: episodes.slice(-TIMELINE_FEATURES).map(({ feature: { spec }, jobs }) => ({
      id: spec.id,
      behavior: oneLine(spec.behavior, 70),
      jobs: jobs.map(({ task, startedAt, durationMs }) => ({ phase: task, at: Date.parse(startedAt), ms: durationMs })),
    })),
    groups: groups.map(({ group, rows }) => ({
      name: oneLine(groupName(group), 90),
      cost: runningCost(rows),
      success: runningSuccess(rows),
      failures: Object.fromEntries(group.failures.map(({ place, attempts }) => [place, attempts])),
    })),
    experiments: experiments.map(({ improvement, interval, metric }) => ({
      effect: improvement,
      interval,
      isCost: metric === 'costPerSuccess',
    })),
    drift: drift.map(({ at, issues }) => ({ x: Date.parse(at), y: issues })),
  };
}

function runningCost(rows: readonly TaskRow[]): Point[] {
  let total = 0;
  return rows.flatMap(({ endedAt, costUsd }) => {
    total += costUsd ?? 0;
    return costUsd === null ? [] : { x: Date.parse(endedAt), y: total };
  });
}

function runningSuccess(rows: readonly TaskRow[]): Point[] {
  let successes = 0;
  return rows
    .filter(({ outcome }) => outcome !== 'open')
    .map(({ endedAt, outcome }, index) => {
      successes += outcome === 'passed' ? 1 : 0;
      return { x: Date.parse(endedAt), y: successes / (index + 1) };
    });
}

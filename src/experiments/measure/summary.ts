import { mean, quantile } from 'simple-statistics';
import type { Row, Stamp } from './store.ts';

interface Spread {
  /** The calls that gave this measure a value. */
  n: number;
  median: number | null;
  p90: number | null;
  mean: number | null;
}

export interface Group {
  model: string;
  agent: string;
  stamp: Stamp;
  scoringHash: string;
  /** Calls that gave a text, and calls that failed. */
  n: number;
  failed: number;
  metrics: Record<string, Spread>;
}

/** One group for each model and stamp, the stamp that ran last on top. Rows scored in different ways stay apart too. */
export function summarize(rows: Iterable<Row>): Group[] {
  const byStamp = new Map<string, Map<string, Tally>>();
  for (const { promptHash, commit, dirty, scoringHash, agent, model, metrics } of rows) {
    const stampKey = JSON.stringify([promptHash, commit, dirty, scoringHash]);
    const byModel = byStamp.get(stampKey) ?? new Map<string, Tally>();
    byStamp.delete(stampKey);
    byStamp.set(stampKey, byModel);
    const modelKey = JSON.stringify([agent, model]);
    const tally = byModel.get(modelKey) ?? {
      model,
      agent,
      stamp: { promptHash, commit, dirty },
      scoringHash,
      calls: [],
    };
    byModel.set(modelKey, tally);
    tally.calls.push(metrics);
  }
  return [...byStamp.values()].reverse().flatMap((byModel) => [...byModel.values()].map(groupOf));
}

interface Tally extends Pick<Group, 'model' | 'agent' | 'stamp' | 'scoringHash'> {
  calls: Row['metrics'][];
}

function groupOf({ calls, ...identity }: Tally): Group {
  const scored = calls.filter((metrics) => metrics !== null);
  const names = [...new Set(scored.flatMap(Object.keys))];
  const spreads = names.map((name) => [name, spreadOf(scored.flatMap((metrics) => metrics[name] ?? []))]);
  return { ...identity, n: scored.length, failed: calls.length - scored.length, metrics: Object.fromEntries(spreads) };
}

function spreadOf(values: number[]): Spread {
  if (values.length === 0) return { n: 0, median: null, p90: null, mean: null };
  return { n: values.length, median: quantile(values, 0.5), p90: quantile(values, 0.9), mean: mean(values) };
}

import { realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { mean, quantile } from 'simple-statistics';
import * as z from 'zod';
import { memoized } from '../../core/lists.ts';
import { Usage } from '../../core/schema/agent.ts';
import type { Project } from '../../files/project.ts';
import { readRecords } from '../../journal/records.ts';
import { hashOf, recordsDir } from '../file.ts';

/** The conditions say which prompt was sent, and from which state of the repository. JSON calls them `stamp`. */
export const Conditions = z.object({ promptHash: z.string(), commit: z.string(), dirty: z.boolean() });
export type Conditions = z.infer<typeof Conditions>;

export const Row = z.object({
  at: z.string(),
  agent: z.string(),
  /** `model` is what was asked for, and `reportedModel` what the agent's CLI reported. */
  model: z.string(),
  reportedModel: z.string().nullable(),
  ...Conditions.shape,
  run: z.number(),
  /** A call that failed has an error and no metrics. */
  error: z.string().nullable(),
  metrics: z.record(z.string(), z.number().nullable()).nullable(),
  scoringHash: z.string(),
  durationMs: z.number().nullable(),
  usage: Usage.nullable(),
  output: z.string(),
});
export type Row = z.infer<typeof Row>;

const NAME_KEPT = 50;

/** Each experiment file has its own rows. */
export function rowsPath(project: Project, file: string): string {
  const place = hashOf(relative(project.root, realpathSync(file)));
  return join(recordsDir(project, 'measure'), `${basename(file).slice(0, NAME_KEPT)}-${place}.jsonl`);
}

export function readRows(path: string): Generator<Row> {
  return readRecords(path, Row);
}

interface Spread {
  /** Only calls that gave the measure a value count. */
  n: number;
  median: number | null;
  p90: number | null;
  mean: number | null;
}

export interface Group {
  model: string;
  agent: string;
  stamp: Conditions;
  scoringHash: string;
  /** `n` counts the calls that gave a text, and `failed` the others. */
  n: number;
  failed: number;
  metrics: Record<string, Spread>;
}

/** Groups rows by model, conditions and scoring, with those that ran last on top. */
export function summarize(rows: Iterable<Row>): Group[] {
  const byConditions = new Map<string, Map<string, Tally>>();
  for (const { promptHash, commit, dirty, scoringHash, agent, model, metrics } of rows) {
    const conditionsKey = JSON.stringify([promptHash, commit, dirty, scoringHash]);
    const byModel = byConditions.get(conditionsKey) ?? new Map<string, Tally>();
    byConditions.delete(conditionsKey);
    byConditions.set(conditionsKey, byModel);
    const modelKey = JSON.stringify([agent, model]);
    const identity = { model, agent, stamp: { promptHash, commit, dirty }, scoringHash };
    memoized(byModel, modelKey, (): Tally => ({ ...identity, calls: [] })).calls.push(metrics);
  }
  return [...byConditions.values()].reverse().flatMap((byModel) => [...byModel.values()].map(summarizeCalls));
}

interface Tally extends Pick<Group, 'model' | 'agent' | 'stamp' | 'scoringHash'> {
  calls: Row['metrics'][];
}

function summarizeCalls({ calls, ...identity }: Tally): Group {
  const scored = calls.filter((metrics) => metrics !== null);
  const names = [...new Set(scored.flatMap(Object.keys))];
  const spreads = names.map((name) => [name, computeSpread(scored.flatMap((metrics) => metrics[name] ?? []))]);
  return { ...identity, n: scored.length, failed: calls.length - scored.length, metrics: Object.fromEntries(spreads) };
}

function computeSpread(values: number[]): Spread {
  if (values.length === 0) return { n: 0, median: null, p90: null, mean: null };
  return { n: values.length, median: quantile(values, 0.5), p90: quantile(values, 0.9), mean: mean(values) };
}

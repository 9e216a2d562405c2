import { sum } from 'simple-statistics';
import type { Kind } from '../../core/kinds.ts';
import type { BlockReason } from '../../core/schema/feature.ts';
import type { AgentRun } from '../../core/schema/outcome.ts';
import { type Checks, checksOf, failurePlaces } from './checks.ts';
import { type Episode, workerRuns } from './episodes.ts';
import type { Relevance } from './relevance.ts';
import { type Spend, spendOf } from './spend.ts';

/** What must be the same for two rows to be pooled. */
export interface Stamp {
  promptHash: string;
  model: string | null;
  /** Only where a model is unknown, since two agents' unknown models need not be the same. */
  agent: string | null;
  /** Its attempts differed, and the fields above name every variant. */
  mixed: boolean;
}

/** One row of the record: a feature that a Worker has worked on. docs/metrics.md defines its fields. */
export interface TaskRow extends Checks, Spend {
  id: string;
  behavior: string;
  kind: Kind;
  outcome: 'passed' | 'confirmed' | 'blocked' | 'removed' | 'open';
  blockReason: BlockReason | null;
  stamp: Stamp;
  /** The commit that the Worker started from. */
  base: string | null;
  commit: string | null;
  agents: string[];
  models: string[];
  strategies: string[];
  contextTokens: number | null;
  contextFiles: string[];
  approved: boolean | null;
  attempts: number;
  failures: { place: string; message: string }[];
  startedAt: string;
  endedAt: string;
  durationMs: number;
  relevance: Relevance | null;
}

/** Null if no Worker ran. */
export function rowOf(episode: Episode, relevance: Relevance | null): TaskRow | null {
  const runs = workerRuns(episode);
  if (runs.length === 0) return null;
  const { feature, jobs, ending } = episode;
  const { spec, status } = feature;
  const outcome = ending ?? (status.state === 'blocked' ? 'blocked' : 'open');
  const context = runs.at(-1)?.context;
  const places = failurePlaces(episode);
  const bases = jobs.flatMap((job) => (job.outcome?.type === 'implemented' ? job.outcome.work.base : []));
  return {
    id: spec.id,
    behavior: spec.behavior,
    kind: spec.kind,
    outcome,
    blockReason: status.state === 'blocked' ? status.reason : null,
    stamp: stampOf(runs),
    base: bases[0] ?? null,
    commit: ending === 'passed' ? feature.commit : null,
    agents: distinct(runs.map(({ agent }) => agent)),
    models: distinct(runs.flatMap(({ model }) => model ?? [])),
    strategies: distinct(runs.flatMap((run) => run.context?.strategy ?? [])),
    contextTokens: context?.tokens ?? null,
    contextFiles: context?.files.map(({ path }) => path) ?? [],
    ...checksOf(episode),
    approved: episode.approved,
    attempts: feature.attempts - episode.attemptsBefore,
    failures: episode.failures.map(({ message }, index) => ({ place: places[index] ?? '', message })),
    ...spendOf(episode, outcome !== 'passed' && outcome !== 'open'),
    ...spanOf(episode),
    durationMs: sum(jobs.map(({ durationMs }) => durationMs)),
    relevance,
  };
}

/** From the start of its first job to the end of its last. It must have had one. */
export function spanOf({ jobs }: Episode): { startedAt: string; endedAt: string } {
  const last = jobs.at(-1);
  const end = Date.parse(last?.startedAt ?? '') + (last?.durationMs ?? 0);
  return { startedAt: jobs[0]?.startedAt ?? '', endedAt: new Date(end).toISOString() };
}

export function distinct(values: readonly string[]): string[] {
  return [...new Set(values)].sort();
}

function stampOf(runs: readonly AgentRun[]): Stamp {
  const hashes = distinct(runs.map(({ promptHash }) => promptHash));
  const models = distinct(runs.flatMap(({ model }) => model ?? []));
  const unnamed = distinct(runs.flatMap(({ model, agent }) => (model === null ? agent : [])));
  return {
    promptHash: hashes.join(' + '),
    model: models.join(' + ') || null,
    agent: unnamed.join(' + ') || null,
    mixed: hashes.length > 1 || models.length + unnamed.length > 1,
  };
}

import { sum } from 'simple-statistics';
import type { Usage } from '../../core/schema/agent.ts';
import { type Episode, type PastJob, workerRuns } from './episodes.ts';

/** Not every run reports its usage, so what is known may not be the whole amount. */
export interface Amount {
  known: number | null;
  complete: boolean;
}

export interface Spend {
  /** The total covers every role and attempt, as far as their tokens are known. */
  totalTokens: number | null;
  tokensComplete: boolean;
  wastedTokens: number | null;
  costUsd: number | null;
  costComplete: boolean;
  /** The Worker's own part is known. Without it, a sum says too little to divide by. */
  workerTokensKnown: boolean;
  workerCostKnown: boolean;
}

const UNKNOWN: Usage = { inputTokens: null, outputTokens: null, costUsd: null };

export function computeSpend(episode: Episode, isLost: boolean): Spend {
  const { jobs, feature, ending } = episode;
  const all = jobs.flatMap(usagesOf);
  const killed = jobs.filter((job) => job.task === 'implement' && job.runs.length === 0).flatMap(usagesOf);
  const worker = [...workerRuns(episode).map(({ usage }) => usage), ...killed];
  const lastFailed = ending === 'passed' ? feature.attempts - 1 : feature.attempts;
  const wasted = jobs.filter(({ attempt }) => isLost || (attempt !== null && attempt <= lastFailed));
  const [tokens, cost] = [sumTokens(all), sumCost(all)];
  return {
    totalTokens: tokens.known,
    tokensComplete: tokens.complete,
    wastedTokens: tokens.known === null ? null : (sumTokens(wasted.flatMap(usagesOf)).known ?? 0),
    costUsd: cost.known,
    costComplete: cost.complete,
    workerTokensKnown: sumTokens(worker).complete,
    workerCostKnown: sumCost(worker).complete,
  };
}

export function sumCost(usages: readonly Usage[]): Amount {
  return sumKnown(usages.flatMap(({ costUsd, partial }) => (partial ? [costUsd, null] : [costUsd])));
}

export function sumKnown(parts: readonly (number | null)[]): Amount {
  const known = parts.filter((part) => part !== null);
  return { known: known.length === 0 ? null : sum(known), complete: known.length === parts.length };
}

/** An agent that was killed with the daemon spent an amount that nobody knows. */
export function usagesOf({ agent, outcome, runs }: PastJob): Usage[] {
  return agent !== null && outcome === null && runs.length === 0 ? [UNKNOWN] : runs.map(({ usage }) => usage);
}

function sumTokens(usages: readonly Usage[]): Amount {
  return sumKnown(
    usages.flatMap(({ inputTokens, outputTokens, partial }) => [inputTokens, outputTokens, ...(partial ? [null] : [])]),
  );
}

import { sum } from 'simple-statistics';
import type { Usage } from '../../core/schema/agent.ts';
import { type Episode, type PastJob, workerRuns } from './episodes.ts';

/** What is known of an amount, and whether that is all of it. */
export interface Amount {
  known: number | null;
  complete: boolean;
}

export interface Spend {
  /** The known tokens of every role and attempt. */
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

export function spendOf(episode: Episode, isLost: boolean): Spend {
  const { jobs, feature, ending } = episode;
  const all = jobs.flatMap(usagesOf);
  const killed = jobs.filter((job) => job.task === 'implement' && job.runs.length === 0).flatMap(usagesOf);
  const worker = [...workerRuns(episode).map(({ usage }) => usage), ...killed];
  const lastFailed = ending === 'passed' ? feature.attempts - 1 : feature.attempts;
  const wasted = jobs.filter(({ attempt }) => isLost || (attempt !== null && attempt <= lastFailed));
  const [tokens, cost] = [tokensIn(all), costIn(all)];
  return {
    totalTokens: tokens.known,
    tokensComplete: tokens.complete,
    wastedTokens: tokens.known === null ? null : (tokensIn(wasted.flatMap(usagesOf)).known ?? 0),
    costUsd: cost.known,
    costComplete: cost.complete,
    workerTokensKnown: tokensIn(worker).complete,
    workerCostKnown: costIn(worker).complete,
  };
}

export function costIn(usages: readonly Usage[]): Amount {
  return amountOf(usages.map(({ costUsd }) => costUsd));
}

export function amountOf(parts: readonly (number | null)[]): Amount {
  const known = parts.filter((part) => part !== null);
  return { known: known.length === 0 ? null : sum(known), complete: known.length === parts.length };
}

/** An agent that was killed with the daemon spent an amount that nobody knows. */
export function usagesOf({ agent, outcome, runs }: PastJob): Usage[] {
  return agent !== null && outcome === null && runs.length === 0 ? [UNKNOWN] : runs.map(({ usage }) => usage);
}

function tokensIn(usages: readonly Usage[]): Amount {
  return amountOf(usages.flatMap(({ inputTokens, outputTokens }) => [inputTokens, outputTokens]));
}

import { sum } from 'simple-statistics';
import { usd } from '../../core/text.ts';
import { usualCost } from './plan.ts';
import { isJudged, type TrialRow } from './rows.ts';

type Allowance = { maxUsd: number | null } | { refusal: string };

/** Sums of cents are not exact in floating point. */
const TOLERANCE = 1e-9;

/**
 * What the next trial may spend: its share of what is neither spent nor held for the trials under way. A trial that
 * would probably be cut short is not started, since its cost would buy nothing.
 */
export function allowance(
  budgetUsd: number | null,
  done: readonly TrialRow[],
  { heldUsd, freeSlots }: { heldUsd: number; freeSlots: number },
): Allowance {
  if (budgetUsd === null) return { maxUsd: null };
  const usual = usualCost(done);
  if (usual === null && done.some(isJudged)) {
    return { refusal: 'The agent reports no cost, so no budget can be kept. Run it again without one.' };
  }
  // A trial of unknown cost is charged as a usual one.
  const spent = sum(done.map((row) => (row.costComplete ? row.costUsd : Math.max(row.costUsd, usual ?? 0))));
  const left = budgetUsd - spent - heldUsd;
  const needed = usual ?? 0;
  if (left > TOLERANCE && left + TOLERANCE >= needed) return { maxUsd: Math.max(left / freeSlots, needed) };
  return {
    refusal: `${usd(spent)} of the ${usd(budgetUsd)} budget is spent, which leaves too little for another trial. Raise it with --budget to go on.`,
  };
}

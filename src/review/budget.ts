import { knownCost } from '../core/machine/spend.ts';
import { TEAM_FILE } from '../core/team.ts';
import { usd } from '../core/text.ts';
import type { JobContext } from '../workspace/context.ts';

/**
 * Says why a job of several agent runs must not start another, or null. Most CLIs take no budget, so ctxd has to count.
 */
export function whyOverBudget({ maxUsd }: { maxUsd: number | null }, { runs }: JobContext): string | null {
  const spent = knownCost(runs);
  if (maxUsd === null || runs.length === 0 || spent < maxUsd) return null;
  return `It has cost ${usd(spent)}, and the limits in ${TEAM_FILE} left ${usd(maxUsd)}.`;
}

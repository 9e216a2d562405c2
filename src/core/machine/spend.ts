import { MINUTE_MS } from '../limits.ts';
import type { RunSpend } from '../schema/outcome.ts';
import type { Spend, State } from './state.ts';

/** Every time zone's midnight falls on a quarter of an hour, so the record does not depend on where it is read. */
const SLOT_MS = 15 * MINUTE_MS;
const SLOTS_KEPT = 2 * 24 * 4;

const NOTHING: Spend = { usd: 0, billedUsd: 0, unpricedTokens: 0 };

export function addSpend(spend: State['spend'], at: string, runs: readonly RunSpend[]): State['spend'] {
  const added = total(runs.map(spendOf));
  if (added.usd === 0 && added.unpricedTokens === 0) return spend;
  const slot = Math.floor(Date.parse(at) / SLOT_MS);
  const recent = Object.entries(spend).filter(([each]) => Number(each) > slot - SLOTS_KEPT);
  return { ...Object.fromEntries(recent), [slot]: total([spend[slot] ?? NOTHING, added]) };
}

/** Sums the cost that budgets count. A run that reported none adds nothing, so the sum must not be shown as a total. */
export function knownCost(runs: readonly RunSpend[]): number {
  return runs.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0);
}

/** Sums the known spend since local midnight. */
export function spentToday(state: State, now: Date): Spend {
  const first = new Date(now).setHours(0, 0, 0, 0) / SLOT_MS;
  return total(Object.entries(state.spend).flatMap(([slot, spend]) => (Number(slot) >= first ? spend : [])));
}

function spendOf({ usage: { costUsd, inputTokens, outputTokens }, cachedTokens = 0, billed }: RunSpend): Spend {
  const usd = costUsd ?? 0;
  if (!billed) return { ...NOTHING, usd };
  const tokens = Math.max((inputTokens ?? 0) - cachedTokens, 0) + (outputTokens ?? 0);
  return { usd, billedUsd: usd, unpricedTokens: costUsd === null ? tokens : 0 };
}

function total(parts: readonly Spend[]): Spend {
  const sum = (key: keyof Spend): number => parts.reduce((all, part) => all + part[key], 0);
  return { usd: sum('usd'), billedUsd: sum('billedUsd'), unpricedTokens: sum('unpricedTokens') };
}

export function nextMidnight(now: Date): Date {
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1);
}

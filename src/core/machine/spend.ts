import { MINUTE_MS } from '../limits.ts';
import type { AgentRun } from '../schema/outcome.ts';
import type { State } from './state.ts';

/** Every time zone's midnight falls on a quarter of an hour, so the record does not depend on where it is read. */
const SLOT_MS = 15 * MINUTE_MS;
const SLOTS_KEPT = 2 * 24 * 4;

export function addSpend(spend: State['spend'], at: string, runs: readonly Pick<AgentRun, 'usage'>[]): State['spend'] {
  const amount = knownCost(runs);
  if (amount === 0) return spend;
  const slot = Math.floor(Date.parse(at) / SLOT_MS);
  const recent = Object.entries(spend).filter(([each]) => Number(each) > slot - SLOTS_KEPT);
  return { ...Object.fromEntries(recent), [slot]: (spend[slot] ?? 0) + amount };
}

/** What budgets count. A run that reported no cost adds nothing, so this is no total to show as one. */
export function knownCost(runs: readonly Pick<AgentRun, 'usage'>[]): number {
  return runs.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0);
}

/** The known spend since local midnight. */
export function spentToday(state: State, now: Date): number {
  const first = new Date(now).setHours(0, 0, 0, 0) / SLOT_MS;
  return Object.entries(state.spend).reduce((sum, [slot, amount]) => (Number(slot) >= first ? sum + amount : sum), 0);
}

export function nextMidnight(now: Date): Date {
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1);
}

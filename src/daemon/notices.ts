import { billingNotes, isOnSubscription, reportsCost } from '../agents/adapters.ts';
import { type Team, whyUntrusted } from '../core/team.ts';
import { listed, usd } from '../core/text.ts';
import { SANDBOX_NAME } from '../process/sandbox.ts';

/** Says in one line what a day's work can cost at most. */
export function describeDailyLimit({ agents, limits: { dayUsd, dayBilledUsd, dayTokens } }: Team): string {
  const billed = agents.filter((agent) => !isOnSubscription(agent, process.env));
  const dollars = dayUsd ?? dayBilledUsd;
  const unpriced = listed(billed.filter(({ cli }) => reportsCost(cli) !== true).map(({ name }) => name));
  const tokens = dayTokens === null ? 'any number of' : dayTokens.toLocaleString('en-US');
  const ofDollars =
    dollars === null
      ? 'no limit in dollars (limits.dayUsd)'
      : `at most ${usd(dollars)} a day (limits.dayUsd), so ${usd(2 * dollars)} in a night that passes midnight`;
  const ofTokens = unpriced && `; and ${tokens} tokens a day (limits.dayTokens) where no cost is reported: ${unpriced}`;
  const lastRun = dollars === null ? '' : ' The run that reaches a limit may pass it.';
  const covered =
    billed.length === 0 && dayUsd === null ? ' All agents are on a subscription, so only paid extra usage counts.' : '';
  return `Spend: ${ofDollars}${ofTokens}.${lastRun}${covered}`;
}

/** Says what someone should know about their money before they leave the daemon alone. */
export function spendingNotices(team: Team): string[] {
  const billing = billingNotes(team.agents, process.env);
  const budgets = (['featureUsd', 'dayUsd'] as const)
    .filter((key) => team.limits[key] !== null)
    .map((key) => `limits.${key}`);
  if (budgets.length === 0) return billing;
  const unenforced = (reports: boolean | null, caveat: string): string[] => {
    const agents = team.agents.filter(({ cli }) => reportsCost(cli) === reports);
    const names = listed(agents.map(({ name, cli }) => `${name} (${cli})`));
    return agents.length > 0 ? [`${budgets.join(' and ')} cannot be enforced for ${names}${caveat}`] : [];
  };
  return [
    ...billing,
    ...unenforced(false, ': that CLI reports no cost.'),
    ...unenforced(null, ' unless its answer reports usage.costUsd.'),
  ];
}

export function sandboxNotice(whyUnsandboxed: string | null, team: Team): string {
  if (whyUnsandboxed === null) return `Sandbox: ${SANDBOX_NAME}.`;
  const refusal = whyUntrusted({ ...team, trust: { ...team.trust, untrusted: [] } }, whyUnsandboxed);
  return refusal ?? `No sandbox: ${whyUnsandboxed}. Agents and checks run with all of your own rights.`;
}

import { billingNote, reportsCost } from '../agents/probe.ts';
import type { Team } from '../core/team.ts';
import { listed } from '../core/text.ts';

/** What someone should know about their money before they leave the daemon alone. */
export function spendingNotices(team: Team): string[] {
  const billing = team.agents.flatMap((agent) => billingNote(agent, process.env) ?? []);
  const budgets = (['featureUsd', 'dayUsd'] as const)
    .filter((key) => team.limits[key] !== null)
    .map((key) => `limits.${key}`);
  if (budgets.length === 0) return billing;
  const agentsWhere = (reports: boolean | null): string[] =>
    team.agents.filter(({ cli }) => reportsCost(cli) === reports).map(({ name, cli }) => `${name} (${cli})`);
  const [silent, unknown] = [agentsWhere(false), agentsWhere(null)];
  return [
    ...billing,
    ...(silent.length > 0
      ? [`${budgets.join(' and ')} cannot be enforced for ${listed(silent)}: that CLI reports no cost.`]
      : []),
    ...(unknown.length > 0
      ? [`${budgets.join(' and ')} cannot be enforced for ${listed(unknown)} unless its answer reports usage.costUsd.`]
      : []),
  ];
}

export function sandboxNotice(whyUnsandboxed: string | null): string {
  if (whyUnsandboxed === null) return 'Sandbox: bubblewrap.';
  return `No sandbox: ${whyUnsandboxed}. Agents and checks run with all of your own rights.`;
}

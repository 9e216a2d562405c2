import { billingNotes, reportsCost } from '../agents/adapters.ts';
import { type Team, whyUntrusted } from '../core/team.ts';
import { listed } from '../core/text.ts';
import { SANDBOX_NAME } from '../process/sandbox.ts';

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

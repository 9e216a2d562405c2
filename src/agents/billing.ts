import type { Agent, AgentCli } from '../core/schema/agent.ts';
import { listed } from '../core/text.ts';
import type { Env } from '../process/run.ts';
import { ADAPTERS } from './adapters.ts';
import { environmentOf } from './program.ts';

/** Null for `command`, where it is up to the program. */
export function reportsCost(cli: AgentCli): boolean | null {
  return ADAPTERS[cli].reportsCost;
}

/** Says so for each API key in the environment that is billed in place of a subscription. It never shows a key. */
export function billingNotes(agents: readonly Agent[], env: Env): string[] {
  const keyOf = (agent: Agent): string | null | undefined =>
    ADAPTERS[agent.cli].product?.billedKey?.(environmentOf(agent, env));
  return [...new Set(agents.flatMap((agent) => keyOf(agent) ?? []))].map((variable) => {
    const billed = agents.filter((agent) => keyOf(agent) === variable);
    const names = listed(billed.map(({ name }) => `"${name}"`));
    return (
      `${variable} is set, so ${billed.length === 1 ? `agent ${names} is` : `agents ${names} are`} billed to that API key, ` +
      `even if ${billed[0]?.cli} is logged in to a subscription. To use the subscription, unset ${variable}.`
    );
  });
}

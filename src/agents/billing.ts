import type { Agent, AgentCli } from '../core/agent.ts';
import type { Env } from '../process/exec.ts';
import { ADAPTERS } from './adapters.ts';
import { environmentOf } from './program.ts';

/** Null for `command`, where it is up to the program. */
export function reportsCost(cli: AgentCli): boolean | null {
  return ADAPTERS[cli].reportsCost;
}

/** Says so when an API key in the environment is billed in place of a subscription. It never shows the key. */
export function billingNote(agent: Agent, env: Env): string | null {
  const variable = ADAPTERS[agent.cli].product?.billedKey?.(environmentOf(agent, env));
  if (!variable) return null;
  return (
    `${variable} is set, so agent "${agent.name}" is billed to that API key, even if ${agent.cli} is logged in to ` +
    `a subscription. To use the subscription, unset ${variable}.`
  );
}

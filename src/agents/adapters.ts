import type { Agent, AgentCli } from '../core/schema/agent.ts';
import { listed } from '../core/text.ts';
import { type Env, findProgram } from '../process/run.ts';
import { acp } from './acp.ts';
import type { Adapter, CliHome } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';

export const ADAPTERS: Record<AgentCli, Adapter> = { claude, codex, gemini, opencode, acp, command };

/** Returns what this CLI keeps in the home, or what all of them do if it is not known. */
export function cliHomes(cli: AgentCli = 'command'): CliHome[] {
  const { home } = ADAPTERS[cli];
  return home ? [home] : Object.values(ADAPTERS).flatMap((adapter) => adapter.home ?? []);
}

/**
 * A CLI sets these for its own shell commands, and a nested CLI would take them for its own session. They are listed by
 * name, because a prefix would also match logins such as CLAUDE_CODE_OAUTH_TOKEN.
 */
const NESTED_AGENT_VARIABLES = new Set([
  'AI_AGENT',
  'CLAUDECODE',
  'CLAUDE_CODE_CHILD_SESSION',
  'CLAUDE_CODE_ENTRYPOINT',
  'CLAUDE_CODE_EXECPATH',
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
  'CLAUDE_CODE_SESSION_ID',
  'CLAUDE_EFFORT',
  'CLAUDE_PID',
  'CODEX_CI',
  'CODEX_SANDBOX',
  'CODEX_SANDBOX_NETWORK_DISABLED',
  'CODEX_SESSION_ID',
  'CODEX_THREAD_ID',
  'CODEX_TOOL_CALL_ID',
]);

export function environmentOf(agent: Agent, env: Env): Env {
  const inherited = Object.entries(env).filter(([name]) => !NESTED_AGENT_VARIABLES.has(name));
  return { ...Object.fromEntries(inherited), ...agent.env };
}

export function programName(agent: Agent): string {
  return agent.command?.[0] ?? agent.cli;
}

/** Returns the words that start the agent, with the program's full path first, or null if it is not installed. */
export function findAgentProgram(agent: Agent, env: Env, cwd: string): string[] | null {
  if (!ADAPTERS[agent.cli].product && !agent.command?.length) return null;
  const program = findProgram(programName(agent), environmentOf(agent, env), cwd);
  return program === null ? null : [program, ...(agent.command?.slice(1) ?? [])];
}

/** Returns null for `command`, where it is up to the program. */
export function reportsCost(cli: AgentCli): boolean | null {
  return ADAPTERS[cli].reportsCost;
}

/** An agent is billed unless this is known of it. */
export function isOnSubscription(agent: Agent, env: Env): boolean {
  const { product } = ADAPTERS[agent.cli];
  const own = environmentOf(agent, env);
  return product !== undefined && !product.billedKey?.(own) && product.isOnSubscription(agent, own);
}

/** Returns a note, without the key, for each API key in the environment that is billed in place of a subscription. */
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

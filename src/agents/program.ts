import type { Agent } from '../core/schema/agent.ts';
import { type Env, findProgram } from '../process/run.ts';

/**
 * What a CLI sets for its own shell commands, and a nested CLI would take for its own session. They are listed by name,
 * because a prefix would also match logins such as CLAUDE_CODE_OAUTH_TOKEN.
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

/** The words that start the agent, with the program's full path first. Null when it is not installed. */
export function findAgentProgram(agent: Agent, env: Env, cwd: string): string[] | null {
  if (agent.cli === 'command' && !agent.command?.length) return null;
  const program = findProgram(programName(agent), environmentOf(agent, env), cwd);
  return program === null ? null : [program, ...(agent.command?.slice(1) ?? [])];
}

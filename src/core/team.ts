import { UsageError } from './errors.ts';
import type { Agent, Role } from './schema/agent.ts';
import type { ContextSettings } from './schema/context.ts';
import type { Gates, Priority } from './schema/outcome.ts';
import { listed, oneLine } from './text.ts';

/**
 * A team is the team file with every default filled in. It may hold secrets, so it never goes into a job or the
 * journal.
 */
export interface Team {
  agents: Agent[];
  roles: Record<Exclude<Role, 'verifier'>, string>;
  codeChangingAgents: string[];
  autoCritic: {
    enabled: boolean;
    blockOn: Priority[];
    maxRounds: number;
    requireSessionId: boolean;
    skillFolders: string[];
    orderSkills: boolean;
    partBytes: number;
  };
  targetBranch: string | null;
  workspace: {
    setup: string | null;
    copy: string[];
    passEnv: string[];
    services: Record<string, Service>;
    cache: string[];
    sandbox: 'auto' | 'required' | 'off';
    writable: string[];
    readable: string[];
  };
  verify: {
    command: string | null;
    gates: Gates;
    guarded: string[];
    report: string | null;
    regression: 'all' | 'off';
    timeoutSeconds: number;
  };
  /** The file leaves these keys out. They read as none until `teamAt` fills them in from a commit. */
  absent: (typeof DETECTABLE_KEYS)[number][];
  limits: {
    attempts: number;
    agentSeconds: number | null;
    idleSeconds: number | null;
    featureUsd: number | null;
    /** The user's own limit counts all reported cost. Where the file has none, `dayBilledUsd` takes its place. */
    dayUsd: number | null;
    dayBilledUsd: number | null;
    dayTokens: number | null;
    blockedInARow: number | null;
  };
  onBlocked: 'continue' | 'halt';
  featureFile: string | null;
  commitSubject: string | null;
  queue: { url: string | null; gitRemote: string | null; remoteRoles: ('verifier' | 'critic')[]; name: string | null };
  context: ContextSettings;
  notify: { command: string | null; webhook: string | null };
  drift: { enabled: boolean; agent: string | null };
  /** The `untrusted` keys came from somebody else, and read as their defaults. `noSandbox` lets `auto` go on without one. */
  trust: { untrusted: string[]; noSandbox: boolean };
}

export interface Service {
  start: string;
  ready: string | null;
  stop: string | null;
  env: Record<string, string>;
}

export const DETECTABLE_KEYS = ['setup', 'cache', 'static', 'integration', 'e2e'] as const;
export const DEFAULT_DAY_USD = 100;
export const TEAM_FILE = '.claude-team.json';
/** Overrides `notify.webhook`, since the team file is usually committed and the URL is a secret. */
export const WEBHOOK_VARIABLE = 'CTXD_NOTIFY_WEBHOOK';

export function findAgent(team: Team, name: string): Agent | undefined {
  return team.agents.find((agent) => agent.name === name);
}

export function agentOf(team: Team, name: string): Agent {
  const agent = findAgent(team, name);
  if (agent) return agent;
  throw new UsageError(unknownAgent(name, team));
}

export function unknownAgent(name: string, team: Team): string {
  const names = team.agents.map((agent) => agent.name);
  return `There is no agent "${oneLine(name, 70)}". Use one of ${listed(names, 20)}, or add it to ${TEAM_FILE}.`;
}

/** Lists an agent, then its fallback, then that one's. */
export function withFallbacks(team: Team, name: string): string[] {
  return followChain(team, name, 'fallback');
}

/** Lists an agent and those that its later attempts go to, in order. */
export function withEscalations(team: Team, name: string): string[] {
  return followChain(team, name, 'escalate');
}

function followChain(team: Team, name: string, link: 'fallback' | 'escalate'): string[] {
  const chain: string[] = [];
  for (
    let next: string | null | undefined = name;
    next && !chain.includes(next);
    next = findAgent(team, next)?.[link]
  ) {
    chain.push(next);
  }
  return chain;
}

/** Says why nothing may run yet, or gives null. `noSandbox` is why this machine has none, if so. */
export function whyUntrusted({ trust, workspace }: Team, noSandbox: string | null = null): string | null {
  if (trust.untrusted.length > 0) {
    return (
      `${TEAM_FILE} has settings that you did not write here, and that reach outside the sandbox: ${listed(trust.untrusted)}. ` +
      'No job runs until you have seen and accepted them with `ctxd trust`.'
    );
  }
  if (noSandbox === null || workspace.sandbox !== 'auto' || trust.noSandbox) return null;
  return (
    `There is no sandbox: ${noSandbox}. No job runs until there is one. To let agents and checks run with all of ` +
    `your own rights instead, run \`ctxd trust\`, or set workspace.sandbox to "off" in ${TEAM_FILE}.`
  );
}

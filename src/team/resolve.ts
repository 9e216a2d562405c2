import { posix } from 'node:path';
import { ADAPTERS } from '../agents/adapters.ts';
import { UsageError } from '../core/errors.ts';
import { type Agent, type AgentCli, KNOWN_CLIS } from '../core/schema/agent.ts';
import { DEFAULT_DAY_USD, DETECTABLE_KEYS, TEAM_FILE, type Team } from '../core/team.ts';
import { isWebUrl, listed } from '../core/text.ts';
import { type Env, findProgram } from '../process/run.ts';
import type { TeamFile } from './schema.ts';

type DefaultClis = Record<keyof Team['roles'], AgentCli>;

const CODEX_REVIEW = /\bcodex\s+(exec\s+)?review\b/i;

/** Another maker's model is likelier to see what the Worker's missed, so the Critic gets the second CLI found. */
export function defaultClis(env: Env = process.env): DefaultClis {
  const installed = KNOWN_CLIS.filter((cli) => findProgram(cli, env) !== null);
  const usable = installed.filter((cli) => !ADAPTERS[cli].product?.lacksAccount?.(env));
  const [first = installed[0] ?? 'claude', second = first] = usable;
  return { planner: first, worker: first, critic: second };
}

/** Fills in the roles and checks that every name leads to an agent. */
export function resolveTeam(file: TeamFile, defaults: DefaultClis): Team {
  assertConsistent(file);
  const roles = resolveRoles(file);
  const { method, trigger: _onlyOne, ...autoCritic } = file.dispatch.autoCritic;
  const wantsCodex = CODEX_REVIEW.test(method ?? '');
  const clis: DefaultClis = wantsCodex ? { ...defaults, critic: 'codex' } : defaults;
  const agents = file.agents.map((agent) => (wantsCodex && agent.name === roles.critic ? onCodex(agent) : agent));
  for (const role of ['planner', 'worker', 'critic'] as const) {
    if (!agents.some(({ name }) => name === roles[role])) agents.push(defaultAgent(roles[role], clis[role]));
  }
  const { setup, copy, cache } = file.workspace;
  const gates = file.verify.gates ?? { static: [], integration: [], e2e: [] };
  const { dayUsd } = file.limits;
  const detectable = { setup, cache, ...gates };
  const changesCode = (name: string): boolean =>
    name === roles.worker || (name !== roles.planner && name !== roles.critic);
  return {
    ...file,
    agents,
    roles,
    codeChangingAgents: file.dispatch.codeChangingAgents ?? agents.map(({ name }) => name).filter(changesCode),
    autoCritic,
    workspace: {
      ...file.workspace,
      setup: setup ?? null,
      copy: copy.map(normalPath),
      cache: (cache ?? []).map(normalPath),
    },
    verify: {
      ...file.verify,
      gates: { static: gates.static ?? [], integration: gates.integration ?? [], e2e: gates.e2e ?? [] },
    },
    limits: { ...file.limits, dayUsd: dayUsd ?? null, dayBilledUsd: dayUsd === undefined ? DEFAULT_DAY_USD : null },
    trust: { untrusted: [], noSandbox: false },
    absent: DETECTABLE_KEYS.filter((key) => detectable[key] === undefined),
    featureFile: file.featureFile && normalPath(file.featureFile),
  };
}

function resolveRoles({ agents, roles, dispatch }: TeamFile): Team['roles'] {
  const names = agents.map(({ name }) => name);
  const named = (role: string): string | undefined => names.find((name) => name.toLowerCase() === role);
  const planner = roles.planner ?? named('planner') ?? 'planner';
  const critic = roles.critic ?? named('critic') ?? 'critic';
  const others = names.filter((name) => name !== planner && name !== critic);
  const firstChanging = (dispatch.codeChangingAgents ?? others).find((name) => others.includes(name));
  return { planner, critic, worker: roles.worker ?? named('worker') ?? firstChanging ?? 'worker' };
}

function defaultAgent(name: string, cli: AgentCli): Agent {
  return {
    name,
    cli,
    model: null,
    description: null,
    command: null,
    args: [],
    env: {},
    fallback: null,
    escalate: null,
    isDefault: true,
  };
}

/** Such a file names a Claude model for its critic and runs Codex anyway, so the model and flags do not carry over. */
function onCodex(critic: Agent): Agent {
  if (critic.cli !== 'claude') return critic;
  return { ...critic, cli: 'codex', model: null, command: null, args: [] };
}

function normalPath(path: string): string {
  return posix.normalize(path).replace(/\/$/, '');
}

function assertConsistent(file: TeamFile): void {
  const { agents, roles, context, notify, drift } = file;
  const names = agents.map(({ name }) => name);
  const refuse = (problem: string): never => {
    throw new UsageError(`${TEAM_FILE}: ${problem}. Fix it and run the command again.`);
  };
  const mustExist = (key: string, name: string): void => {
    if (!names.includes(name)) {
      refuse(`${key} is "${name}", which is not among the agents (${listed(names) || 'none'})`);
    }
  };
  for (const [index, { name, cli, command, fallback, escalate }] of agents.entries()) {
    if (names.indexOf(name) !== index) refuse(`two agents are named "${name}"`);
    if (!ADAPTERS[cli].product && !command) refuse(`the agent "${name}" has "cli": "${cli}" but no "command"`);
    if (fallback !== null) mustExist(`the fallback of "${name}"`, fallback);
    if (escalate !== null) mustExist(`the escalate of "${name}"`, escalate);
  }
  for (const [role, name] of Object.entries(roles)) if (name !== role) mustExist(`roles.${role}`, name);
  if (drift.agent !== null && !Object.values(resolveRoles(file)).includes(drift.agent)) {
    mustExist('drift.agent', drift.agent);
  }
  // The schema does not check this, because its errors quote the value.
  if (notify.webhook !== null && !isWebUrl(notify.webhook)) refuse('notify.webhook is no http or https URL');
  if (context.strategy === 'command' && !context.command) {
    refuse('context.strategy is "command" but context.command is not set');
  }
}

import * as z from 'zod';
import { isObject } from '../../core/json.ts';
import type { Team } from '../../core/team.ts';

const AGENT_KEYS = ['command', 'args', 'env'];
const SECTION_KEYS = {
  workspace: ['sandbox', 'writable', 'readable', 'passEnv'],
  notify: ['command', 'webhook'],
  queue: ['url', 'gitRemote', 'remoteRoles', 'name'],
  context: ['command'],
};

/** Old versions of the file are read too, and today's schema may refuse some other key of theirs. */
const Section = z.record(z.string(), z.unknown()).catch({});
const Agents = z.array(Section).catch([]);

/** Returns the keys of a team file that reach outside the sandbox, such as `agents.worker.env`, with their values as JSON. */
export function listReachingValues(file: unknown): Map<string, string> {
  const top = Section.parse(file);
  const ofAgents = Agents.parse(top.agents).flatMap((agent) =>
    AGENT_KEYS.map((key) => [`agents.${String(agent.name).trim()}.${key}`, agent[key]] as const),
  );
  const ofSections = Object.entries(SECTION_KEYS).flatMap(([section, keys]) =>
    keys.map((key) => [`${section}.${key}`, Section.parse(top[section])[key]] as const),
  );
  const values = [...ofAgents, ...ofSections].map(([key, value]) => [key, toJson(key, value)] as const);
  return new Map(values.filter(([, json]) => !['null', '[]', '{}'].includes(json)));
}

function toJson(key: string, value: unknown): string {
  if (key === 'workspace.sandbox') return String(value).trim().toLowerCase() === 'off' ? '"off"' : 'null';

  // The order of variables means nothing, and a formatter may change it.
  return JSON.stringify(value ?? null, isObject(value) ? Object.keys(value).sort() : null);
}

/** Returns the team with the defaults in place of these keys, so that no code can run or send their values by mistake. */
export function withoutKeys(team: Team, keys: readonly string[]): Team {
  if (keys.length === 0) return team;
  const reset = <Values extends object>(path: string, values: Values, defaults: Partial<Values>): Values => ({
    ...values,
    ...Object.fromEntries(Object.entries(defaults).filter(([key]) => keys.includes(`${path}.${key}`))),
  });
  const { workspace, notify, queue, context } = team;
  const closed = { sandbox: 'auto' as const, writable: [], readable: [], passEnv: [] };
  return {
    ...team,
    agents: team.agents.map((agent) => reset(`agents.${agent.name}`, agent, { command: null, args: [], env: {} })),
    workspace: reset('workspace', workspace, closed),
    notify: reset('notify', notify, { command: null, webhook: null }),
    // The queue's keys only make sense together.
    queue: keys.some((key) => key.startsWith('queue.'))
      ? { url: null, gitRemote: null, remoteRoles: [], name: null }
      : queue,
    context: keys.includes('context.command') ? { ...context, strategy: 'none', command: null } : context,
  };
}

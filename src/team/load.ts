import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { checked, parseJson } from '../files/data.ts';
import { readUserFile } from '../files/read.ts';
import { nearMisses } from './near-miss.ts';
import { defaultClis, resolveTeam } from './resolve.ts';
import { TeamFile } from './schema.ts';

export interface LoadedTeam {
  team: Team;
  warnings: string[];
}

const URL_WITH_PASSWORD = /^\w+:\/\/[^/]*:[^/]+@/;

/** Loads the team file as the checkout has it now. Whatever runs or judges work uses `loadTeamInForce` instead. */
export function loadTeam(root: string): LoadedTeam {
  return parseTeam(readTeamFile(root));
}

export function readTeamFile(root: string): string | null {
  const path = join(root, TEAM_FILE);
  return existsSync(path) ? readUserFile(path) : null;
}

/** Without a text, every key is absent. */
export function parseTeam(text: string | null): LoadedTeam {
  const value = parseJson(text ?? '{}', TEAM_FILE);
  const team = resolveTeam(checked(TeamFile, value, TEAM_FILE), defaultClis());
  const strangers = team.codeChangingAgents.filter((name) => !team.agents.some((agent) => agent.name === name));
  const holdsPassword = URL_WITH_PASSWORD.test(team.queue.url ?? '');
  const warnings = [
    ...nearMisses(TeamFile, value),
    ...(holdsPassword ? ['queue.url holds a password. Put it in CTXD_QUEUE_PASSWORD instead.'] : []),
    ...strangers.map((name) => `dispatch.codeChangingAgents names "${name}", which is not among the agents.`),
  ];
  return { team, warnings: warnings.map((warning) => `${TEAM_FILE}: ${warning}`) };
}

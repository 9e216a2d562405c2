import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { checked, parseJson } from '../files/data.ts';
import { readUserFile } from '../files/read.ts';
import { defaultClis, detectTeam } from './detect.ts';
import { nearMisses } from './near-miss.ts';
import { resolveTeam } from './resolve.ts';
import { TeamFile } from './schema.ts';

interface LoadedTeam {
  team: Team;
  warnings: string[];
}

const URL_WITH_PASSWORD = /^\w+:\/\/[^/]*:[^/]+@/;

/** Reads the team file from the user's checkout. Without one, what `ctxd init` would write applies. */
export function loadTeam(root: string): LoadedTeam {
  const path = join(root, TEAM_FILE);
  const value = existsSync(path) ? parseJson(readUserFile(path), TEAM_FILE) : detectTeam(root);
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

import { join } from 'node:path';
import { leadsToDatabase } from '../core/databases.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { listed } from '../core/text.ts';
import { isEnvFile, readAssignments } from '../files/env-file.ts';
import { readIfReadable } from '../files/read.ts';
import { listWithheld } from './environment.ts';
import { listIdleVariables } from './services/services.ts';
import { expandCopies } from './setup/copies.ts';

/** Says which variables no job gets, by name only, since their values may hold passwords. */
export function databaseNotices(root: string, team: Team): string[] {
  const { copy, passEnv } = team.workspace;
  const served = listIdleVariables(team);
  const isMissed = (name: string): boolean => !(name in served) && !passEnv.includes(name);
  const inFiles = expandCopies(root, copy)
    .filter(isEnvFile)
    .flatMap((path) =>
      readAssignments(readIfReadable(join(root, path)) ?? '')
        .filter(({ name, value }) => isMissed(name) && leadsToDatabase(name, value))
        .map(({ name }) => `${name} in ${path}`),
    );
  const names = [...listWithheld(process.env, team).filter(isMissed), ...inFiles];
  if (names.length === 0) return [];
  return [
    `No job gets ${listed(names, 12)}, so that no agent changes a database of yours. Give jobs their own under ` +
      `workspace.services in ${TEAM_FILE}, or name the variables in workspace.passEnv.`,
  ];
}

import { join } from 'node:path';
import { leadsToDatabase } from '../core/databases.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { listed } from '../core/text.ts';
import { isEnvFile, readAssignments } from '../files/env-file.ts';
import { readIfReadable } from '../files/read.ts';
import { fields, tryGit } from '../git/git.ts';
import { listWithheld } from './environment.ts';
import { listIdleVariables } from './services/services.ts';
import { expandCopies } from './setup/copies.ts';

const TEMPLATE = /example|sample|template|fixture|testdata|\.(dist|tm?pl|schema|enc|md|[jt]s)$/i;
/** Such a value is a placeholder, another variable, a path below one, or a secret that only a key opens. */
const NO_ADDRESS = /^(<.*>$|\$\{?\w+\}?(\/|$)|encrypted:|op:\/\/)/;

/** Says which variables no job gets, by name only, since their values may hold passwords. */
export function databaseNotices(root: string, team: Team): string[] {
  const inFiles = listAddresses(root, expandCopies(root, team.workspace.copy).filter(isEnvFile), team);
  const names = [...listWithheld(process.env, team).filter((name) => !isSettled(name, team)), ...inFiles];
  if (names.length === 0) return [];
  return [
    `No job gets ${listed(names, 12)}, so that no agent changes a database of yours. Give jobs their own under ` +
      `workspace.services in ${TEAM_FILE}, or name the variables in workspace.passEnv.`,
  ];
}

/** A check must see a committed file as it is, so ctxd cannot withhold an address there. */
export async function committedDatabaseNotices(root: string, team: Team): Promise<string[]> {
  const listing = await tryGit({ cwd: root }, ['ls-files', '-z', '--', '*.env*', '*.dev.vars*']);
  const paths = fields(listing.stdout).filter((path) => isEnvFile(path) && !TEMPLATE.test(path));
  const names = listAddresses(root, paths, team, NO_ADDRESS);
  if (names.length === 0) return [];
  return [
    `Jobs can reach the database of the committed ${listed(names, 12)}. Give them their own under workspace.services ` +
      `in ${TEAM_FILE}, or accept it by naming the variables in workspace.passEnv.`,
  ];
}

function listAddresses(root: string, envFiles: string[], team: Team, harmless?: RegExp): string[] {
  return envFiles.flatMap((path) =>
    readAssignments(readIfReadable(join(root, path)) ?? '')
      .filter(({ name, value }) => !isSettled(name, team) && leadsToDatabase(name, value) && !harmless?.test(value))
      .map(({ name }) => `${name} in ${path}`),
  );
}

function isSettled(name: string, team: Team): boolean {
  return name in listIdleVariables(team) || team.workspace.passEnv.includes(name);
}

import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { Redactor, type Variable } from '../core/redact.ts';
import { SECRET_FORMATS } from '../core/secret-shapes.ts';
import type { Team } from '../core/team.ts';
import { isEnvFile } from '../files/env-file.ts';
import type { Project } from '../files/project.ts';
import { readIfReadable } from '../files/read.ts';
import { fields, tryGit } from '../git/git.ts';
import { loadTeamInForce } from '../team/in-force.ts';
import { parseTeam } from '../team/load.ts';
import { expandCopies } from '../workspace/setup/copies.ts';

/** `workspace.copy` may name a folder of data. Settings are small, and lie near the top of it. */
const LARGEST_FILE_BYTES = 256 * 1024;
const MOST_FILES = 500;
/** This matches an assignment as dotenv, shells, INI, TOML, YAML, JSON and `.npmrc` write it. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\]){0,8000})"|'([^']{0,8000})'|(?!\/\/)([^\s"'{[].*?)(?=[ \t]+#|[ \t]*$))/gm;

/** Returns the one set of known secrets: the environment's, and those in `workspace.copy` files and ignored `.env*` files. */
export async function loadRedactor(
  { root }: Pick<Project, 'root'>,
  team: Team,
  former: readonly Variable[] = [],
): Promise<Redactor> {
  // A daemon can outlive its checkout, and must still be able to say so.
  if (!existsSync(root)) return new Redactor(process.env, team, [], former);
  const list = async (...args: string[]): Promise<string[]> =>
    fields((await tryGit({ cwd: root }, ['ls-files', '-z', '--others', ...args])).stdout);
  const copies = expandCopies(root, team.workspace.copy).map((path) => `:(literal)${path}`);
  const [ignored, copied] = await Promise.all([
    list('--ignored', '--exclude-standard', '--directory'),
    copies.length > 0 ? list('--', ...copies) : [],
  ]);
  const byDepth = copied.toSorted((a, b) => a.split('/').length - b.split('/').length).slice(0, MOST_FILES);
  const paths = new Set([
    ...ignored.filter((path) => isEnvFile(path) || basename(path).startsWith('.env')),
    ...byDepth,
  ]);
  return new Redactor(
    process.env,
    team,
    [...paths].flatMap((path) => listVariables(readSettings(join(root, path)))),
    former,
  );
}

/** Returns a `loadRedactor` that keeps the secrets of earlier checkouts, since work that was begun there may hold them. */
export function createRedactorLoader(): (project: Project, team: Team) => Promise<Redactor> {
  const firstSeen = new Map<string, { root: string; secret: Variable }>();
  return async ({ root }, team) => {
    const former = [...firstSeen.values()].filter((each) => each.root !== root).map(({ secret }) => secret);
    const redactor = await loadRedactor({ root }, team, former);
    for (const secret of redactor.known) if (!firstSeen.has(secret[1])) firstSeen.set(secret[1], { root, secret });
    return redactor;
  };
}

export async function loadRedactorForViews(project: Project): Promise<Redactor> {
  return loadRedactor(project, await teamOrDefault(loadTeamInForce(project)));
}

/** A command that only shows things, or leaves a note, must work while the team file is broken. */
export async function teamOrDefault(loading: Promise<{ team: Team }>): Promise<Team> {
  const { team } = await loading.catch((error) => {
    if (error instanceof UsageError) return parseTeam(null);
    throw error;
  });
  return team;
}

/** A password manager may serve `.env` as a pipe, which would never end. */
function readSettings(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_FILE_BYTES ? (readIfReadable(path) ?? '') : '';
  } catch {
    // It is a link that leads nowhere.
    return '';
  }
}

function listVariables(text: string): Variable[] {
  if (text.includes('\0')) return [];
  const assigned = [...text.matchAll(ASSIGNMENT)].map(
    ([, name = '', double, single, bare]): Variable => [
      name,
      double?.replace(/\\(["\\])/g, '$1') ?? single ?? bare ?? '',
    ],
  );
  // A private key is printed line by line, and each line gives a part of it away.
  const keys = text.match(SECRET_FORMATS['private key']) ?? [];
  const keyLines = keys.flatMap(
    (key) =>
      key
        .replaceAll('\\n', '\n')
        .match(/[A-Za-z\d+/]{40,}/g)
        ?.slice(1) ?? [],
  );
  return [...assigned, ...keyLines.map((line): Variable => ['PRIVATE_KEY', line])];
}

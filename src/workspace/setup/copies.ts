import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import { leadsToDatabase } from '../../core/databases.ts';
import { CtxdError } from '../../core/errors.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { isEnvFile, rewriteAssignments } from '../../files/env-file.ts';
import { liesInside } from '../../files/folder.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { listEntries } from '../../process/home-links.ts';
import type { Env } from '../../process/run.ts';
import { pointAtClone } from '../environment.ts';
import type { SetupContext } from '../setup-context.ts';

/** `workspace.copy` lists a path that cannot be copied into a clone. */
export class CopyRefused extends CtxdError {}

/** A `**` does not lead into these, which are large and hold nobody's settings. */
const NOT_SEARCHED = /^(\.git|node_modules|\.?venv|target)$/;

/** Turns `workspace.copy` into paths. A plain path stays even if it is missing, while a glob may match nothing. */
export function expandCopies(root: string, patterns: readonly string[]): string[] {
  const expand = (pattern: string): string[] => {
    const { isGlob } = picomatch.scan(pattern);
    return isGlob && !existsSync(join(root, pattern)) ? findMatches(root, '', pattern.split('/')).sort() : [pattern];
  };
  return [...new Set(patterns.flatMap(expand))];
}

/** Copies the paths into a clone, and returns the `.env` files among them, which `writeEnvFiles` has yet to write. */
export function copyIn(folder: string, tracked: ReadonlySet<string>, context: SetupContext): string[] {
  const { project, team, hiddenPaths } = context;
  const envFiles: string[] = [];
  for (const path of expandCopies(project.root, team.workspace.copy)) {
    const refuse = (why: string): never => {
      throw new CopyRefused(`workspace.copy in ${TEAM_FILE} lists ${path}, ${why}.`);
    };
    if (!existsSync(join(project.root, path))) refuse('which is not in your checkout');
    if (!liesInside(folder, path)) continue;
    const source = realpathSync(join(project.root, path));
    const filter = (each: string): boolean => {
      if (basename(each) === 'pyvenv.cfg') {
        refuse(
          'which holds a virtualenv. A copy would still load your checkout, so create one in workspace.setup instead',
        );
      }
      const name = join(path, relative(source, each));
      // A tracked file must be the job's version, and not the checkout's.
      if (hiddenPaths.includes(name) || tracked.has(name)) return false;
      if (isEnvFile(name) && statSync(each, { throwIfNoEntry: false })?.isFile()) envFiles.push(name);
      return true;
    };
    cpSync(source, join(folder, path), { recursive: true, verbatimSymlinks: true, filter });
  }
  return envFiles;
}

/** Gives the clone the user's `.env` files under the same rules as their environment, with the services' values. */
export function writeEnvFiles(folder: string, paths: readonly string[], services: Env, context: SetupContext): void {
  const { project, team } = context;
  for (const path of paths.filter((each) => liesInside(folder, each) && existsSync(join(project.root, each)))) {
    const roots = checkoutsOf(project).map(({ root }) => root);
    const text = rewriteAssignments(readFileSync(join(project.root, path), 'utf8'), ({ name, value, text }) => {
      const given = services[name];
      if (given !== undefined) return `${text.slice(0, text.indexOf('='))}=${quoteValue(given)}`;
      if (team.workspace.passEnv.includes(name)) return text;
      if (leadsToDatabase(name, value)) return `# ctxd has left out ${name}, which leads to a database.`;
      return pointAtClone(text, roots, folder);
    });
    rmSync(join(folder, path), { force: true, recursive: true });
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: 0o600 });
  }
}

/** Quotes are left out where they can be, since `docker --env-file` would keep them. */
function quoteValue(value: string): string {
  if (/^[\w@%+=:,./?-]*$/.test(value)) return value;
  return value.includes("'") ? JSON.stringify(value) : `'${value}'`;
}

function findMatches(root: string, folder: string, [part, ...rest]: string[]): string[] {
  if (part === undefined) return [folder];
  if (!picomatch.scan(part).isGlob) {
    return existsSync(join(root, folder, part)) ? findMatches(root, join(folder, part), rest) : [];
  }
  const entries = listEntries(join(root, folder)).filter(({ name }) => name !== '.git');
  if (part !== '**') {
    const matches = picomatch(part, { dot: true });
    return entries
      .filter(({ name }) => matches(name))
      .flatMap(({ name }) => findMatches(root, join(folder, name), rest));
  }
  if (rest.length === 0) return entries.map(({ name }) => join(folder, name));
  // A folder with a `.git` is another checkout.
  const below = entries
    .filter((entry) => entry.isDirectory() && !NOT_SEARCHED.test(entry.name))
    .filter(({ name }) => !existsSync(join(root, folder, name, '.git')));
  return [
    ...findMatches(root, folder, rest),
    ...below.flatMap(({ name }) => findMatches(root, join(folder, name), [part, ...rest])),
  ];
}

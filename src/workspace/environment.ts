import { realpathSync } from 'node:fs';
import { delimiter, isAbsolute, sep } from 'node:path';
import { leadsToDatabase } from '../core/databases.ts';
import { type Team, WEBHOOK_VARIABLE } from '../core/team.ts';
import { withoutGitLocation } from '../git/git.ts';
import type { Env } from '../process/run.ts';

/** An activated virtualenv or `npm run` sets these, and they lead back to the user's checkout. */
const LEADS_BACK = /^(VIRTUAL_ENV|INIT_CWD|OLDPWD|npm_(config_local_prefix|package_.*|lifecycle_.*|command))$/;
/** Whoever can write to the shared queue can run code on its workers. */
const QUEUE_SECRET = /^CTXD_QUEUE_(URL|PASSWORD)$/;
/** These name the user's own folders and logins, even if those lie in the checkout. */
const USERS_OWN = /^(HOME|TMPDIR|XDG_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|CARGO_HOME|RUSTUP_HOME|NODE_EXTRA_CA_CERTS)$/;
const SEARCH_PATHS = ['PATH', 'PYTHONPATH', 'NODE_PATH'];

/** Returns the user's environment as a job in this clone gets it: nothing in it leads to their checkout or their databases. */
export function jobEnvironment(folder: string, roots: string[], team: Team, withholds: (name: string) => boolean): Env {
  const inherited = withoutGitLocation(process.env);
  const withheld = listWithheld(inherited, team);
  const env: Env = {};
  for (const [name, value = ''] of Object.entries(inherited)) {
    if (QUEUE_SECRET.test(name) || name === WEBHOOK_VARIABLE) continue;
    if (team.workspace.passEnv.includes(name) || USERS_OWN.test(name)) env[name] = value;
    else if (SEARCH_PATHS.includes(name)) env[name] = searchPathInClone(name, value, roots, folder) || undefined;
    else if (!LEADS_BACK.test(name) && !withheld.includes(name) && !withholds(name))
      env[name] = pointAtClone(value, roots, folder);
  }
  // mise trusts a project's settings by their path, and would stop to ask about the clone's.
  env.MISE_TRUSTED_CONFIG_PATHS = [folder, env.MISE_TRUSTED_CONFIG_PATHS ?? []].flat().join(delimiter);
  return env;
}

/** Names the variables that no job gets, since they lead to a database or a broker. */
export function listWithheld(env: Env, { workspace }: Team): string[] {
  return Object.entries(env)
    .filter(([name]) => !name.startsWith('CTXD_') && !workspace.passEnv.includes(name))
    .flatMap(([name, value = '']) => (leadsToDatabase(name, value) ? name : []));
}

/** Lists the variables that are pointed at the clone, each with the value that it would have in a clone at `.`. */
export function listRepointed(env: Env, roots: string[], { workspace }: Team): [name: string, value: string][] {
  const isLeftAlone = (name: string): boolean =>
    USERS_OWN.test(name) || LEADS_BACK.test(name) || /^(PWD|_|DIRENV_\w+)$/.test(name) || SEARCH_PATHS.includes(name);
  return Object.entries(env).flatMap(([name, value = '']): [string, string][] => {
    const pointed = pointAtClone(value, roots, '.');
    return pointed === value || isLeftAlone(name) || workspace.passEnv.includes(name) ? [] : [[name, pointed]];
  });
}

/** Replaces each path in a checkout with the same path in the clone, be it the whole value or a part of a list, flag or URL. */
export function pointAtClone(value: string, roots: string[], folder: string): string {
  if (!value.includes(sep)) return value;
  // A worktree may lie inside another checkout, so the longest root is tried first.
  const anyRoot = roots
    .toSorted((a, b) => b.length - a.length)
    .map((root) => root.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .join('|');
  const inCheckout = new RegExp(`(?<=^|[\\s:;,="']|:/{2,3}|(?:^|\\s)-[A-Z])(?:${anyRoot})(?=$|[/\\s:;,"'])`, 'g');
  const point = (text: string): string => text.replace(inCheckout, () => folder);
  const pointed = point(value);
  if (pointed !== value || !isAbsolute(value)) return pointed;
  // A shell keeps the symlink by which the user entered the checkout.
  const throughLink = (entry: string): string => {
    const real = resolveLinks(entry);
    return point(real) === real ? entry : point(real);
  };
  return value.split(delimiter).map(throughLink).join(delimiter);
}

function searchPathInClone(name: string, value: string, roots: string[], folder: string): string {
  const { VIRTUAL_ENV: virtualenv } = process.env;
  const entries = value.split(delimiter).filter((entry) => !virtualenv || !`${entry}/`.startsWith(`${virtualenv}/`));
  const pointed = entries.map((entry) => pointAtClone(entry, roots, folder));
  if (name !== 'PATH') return pointed.join(delimiter);
  // The clone's folders come last, or a candidate could bring its own `sh` or `npm`.
  const outside = pointed.filter((entry) => entries.includes(entry));
  return [...outside, ...pointed.filter((entry) => !outside.includes(entry))].join(delimiter);
}

const realPaths = new Map<string, string>();

function resolveLinks(path: string): string {
  if (!realPaths.has(path)) {
    try {
      realPaths.set(path, isAbsolute(path) ? realpathSync.native(path) : path);
    } catch {
      realPaths.set(path, path);
    }
  }
  return realPaths.get(path) ?? path;
}

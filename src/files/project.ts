import { accessSync, constants, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { CtxdError, hasCode, UsageError } from '../core/errors.ts';
import { sha256 } from './hash.ts';
import { readIfPresent } from './read.ts';

export interface Project {
  root: string;
  /** All worktrees of the repository share one git directory, while each has its own root. */
  commonDir: string;
  /** The journal, pins and logs must last, so they move with the repository. */
  dataDir: string;
  /** The clones and the embedded queue can be rebuilt, so they lie outside the repository. */
  stateDir: string;
  /** Sockets have a folder of their own, because a socket's path may hold only 103 bytes. */
  runtimeDir: string;
  key: string;
}

/** The git directory of ctxd's own clones has this file, so that ctxd refuses to change anything there. */
export const CLONE_MARK = 'ctxd-clone';

/** With ctxd's two folders and a socket's name, a longer one would pass what a socket's path may hold. */
const LONGEST_RUNTIME_HOME_BYTES = 70;

/** Finds the repository around a folder. It starts no git process, because `ctxd status` runs in shell prompts. */
export function findProject(from: string = process.cwd()): Project {
  let root = realpathSync(from);
  while (!existsSync(join(root, '.git'))) {
    if (root === dirname(root)) {
      throw new UsageError(`${from} is not in a git repository. Change to one, or run \`git init\` and commit.`);
    }
    root = dirname(root);
  }
  const commonDir = findCommonDir(root);
  assertAccess(join(commonDir, 'ctxd'), constants.R_OK | constants.X_OK);
  const key = sha256(commonDir).slice(0, 12);
  return {
    root,
    commonDir,
    dataDir: join(commonDir, 'ctxd'),
    stateDir: join(stateHome(), key),
    runtimeDir: join(runtimeHome(), key),
    key,
  };
}

/** A daemon can outlive the worktree that it started in. */
export function assertCheckoutExists({ root }: Project): void {
  if (existsSync(join(root, '.git'))) return;
  throw new CtxdError(
    `The checkout ${root}, where ctxd was started, has been removed or moved. No work is lost. ` +
      'In another checkout of the repository, run `ctxd stop` and then `ctxd start` or `ctxd run`.',
  );
}

/** Creates the folder for the journal, and names the cause if the repository is not this user's to write. */
export function makeDataDir({ dataDir }: Pick<Project, 'dataDir'>): void {
  assertAccess(existsSync(dataDir) ? dataDir : dirname(dataDir), constants.W_OK);
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
}

function assertAccess(folder: string, mode: number): void {
  try {
    accessSync(folder, mode);
  } catch (error) {
    // Whatever uses the folder next reports any other failure.
    if (!hasCode(error, 'EACCES', 'EPERM')) return;
    const stats = statSync(folder);
    if (!stats.isDirectory()) return;
    const { uid } = stats;
    throw new CtxdError(
      uid === process.getuid?.()
        ? `ctxd has no permission to use ${folder}. Run \`chmod u+rwx\` on it, then the command again.`
        : `${folder} belongs to another user (uid ${uid}). Run ctxd as that user, or in a \`git clone\` of your own.`,
    );
  }
}

export function stateHome(): string {
  return join(xdg('XDG_STATE_HOME') ?? join(homedir(), '.local', 'state'), 'ctxd');
}

export function cacheHome(): string {
  return join(xdg('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'ctxd');
}

/** Creates the folder for sockets. Under /tmp another user could have made it first, so its owner is checked. */
export function makeRuntimeDir(project: Project): void {
  mkdirSync(project.runtimeDir, { recursive: true, mode: 0o700 });
  const home = dirname(project.runtimeDir);
  if (lstatSync(home).uid === process.getuid?.()) return;
  throw new CtxdError(`${home} belongs to another user. Set XDG_RUNTIME_DIR to a folder of your own.`);
}

function runtimeHome(): string {
  const chosen = xdg('XDG_RUNTIME_DIR');
  return chosen && Buffer.byteLength(chosen) <= LONGEST_RUNTIME_HOME_BYTES
    ? join(chosen, 'ctxd')
    : `/tmp/ctxd-${process.getuid?.()}`;
}

/** The XDG specification says to ignore a relative path. */
function xdg(name: string): string | null {
  const value = process.env[name];
  return value && isAbsolute(value) ? value : null;
}

/** Names the variable that every process of this repository's jobs carries. */
export function jobMarker(project: Pick<Project, 'key'>): string {
  return `CTXD_JOB_${project.key}`;
}

/** Finds a checkout's own git directory, by the pointer that gitrepository-layout(5) describes. */
export function gitDirOf(root: string): string {
  const dotGit = join(root, '.git');
  const pointer = statSync(dotGit).isFile() ? readIfPresent(dotGit)?.replace(/^gitdir: /, '') : null;
  return resolve(root, pointer?.trimEnd() ?? '.git');
}

function findCommonDir(root: string): string {
  const gitDir = gitDirOf(root);
  const commonDir = resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trimEnd() ?? '.');
  if (existsSync(join(commonDir, 'HEAD'))) return realpathSync(commonDir);
  throw new UsageError(`${gitDir} is not a git directory. Run \`git status\` in ${root} to see what is wrong.`);
}

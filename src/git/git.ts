import { CtxdError } from '../core/errors.ts';
import { type Env, type RunResult, run } from '../process/run.ts';
import { processRow } from '../process/tree.ts';

/** A place says where git runs. The environment may name another git directory, work tree or index. */
export interface GitPlace {
  cwd: string;
  env?: Env;
}

/** git sets these for its hooks. Inherited, they would point every call at whichever repository started ctxd. */
const LOCATING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

/** ctxd runs no hooks and leaves no git process behind. What the journal names must be on disk before it does. */
export const GIT_SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'core.fsync=loose-object,reference',
];

export function withoutGitLocation(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATING.test(name)));
}

/** Every git carries the pid and start time of its ctxd here, so that after a crash the next daemon can wait for it. */
export const GIT_MARK = 'CTXD_GIT';

const inherited = {
  ...withoutGitLocation(process.env),
  [GIT_MARK]: `${process.pid} ${processRow(process.pid)?.startedAt}`,
  LC_ALL: 'C',
  GIT_TERMINAL_PROMPT: '0',
  GIT_OPTIONAL_LOCKS: '0',
};

export function gitCommand(place: GitPlace, args: readonly string[]): { argv: string[]; cwd: string; env: Env } {
  const argv = ['git', ...GIT_SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
  return { argv, cwd: place.cwd, env: { ...inherited, ...place.env } };
}

/** Runs git for a call whose exit code is the answer. */
export function tryGit(place: GitPlace, args: readonly string[], input?: string | Buffer): Promise<RunResult> {
  const { argv, cwd, env } = gitCommand(place, args);
  return run(argv, { cwd, env, input });
}

/** Returns stdout without its last newline, and throws unless git exits 0. */
export async function git(place: GitPlace, args: readonly string[], input?: string | Buffer): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(place, args, input);
  if (exitCode === 0) return stdout.replace(/\n$/, '');
  const cause = exitCode === null ? 'it was ended by a signal.' : stderr.trim();
  throw new CtxdError(`\`git ${args.find((word) => !/^-|=/.test(word))}\` failed in ${place.cwd}: ${cause}`);
}

/** Splits the output of a `-z` command. */
export function fields(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

import type { SimpleGit } from 'simple-git';
import { CtxdError } from '../core/errors.ts';
import { GIT_SETTINGS, gitCommand } from './git.ts';

interface FileSummary {
  path: string;
  /** Both counts are null for a binary file. */
  added: number | null;
  removed: number | null;
}

const SETTINGS = [...GIT_SETTINGS, 'core.quotePath=false', 'log.showSignature=false'];

export async function changedFiles(root: string, from: string, to: string): Promise<FileSummary[]> {
  const { files } = await (await openGit(root)).diffSummary(['--numstat', '--no-renames', from, to]);
  return files.map((file) => ({
    path: file.file,
    added: file.binary ? null : file.insertions,
    removed: file.binary ? null : file.deletions,
  }));
}

/** Lists the staged, changed and untracked files of a checkout. */
export async function uncommittedFiles(root: string): Promise<{ path: string; isDeleted: boolean }[]> {
  const { files } = await (await openGit(root)).status(['--no-renames', '--no-ahead-behind']);
  return files.map(({ path, index, working_dir }) => ({ path, isDeleted: index === 'D' || working_dir === 'D' }));
}

export async function remoteNames(root: string): Promise<string[]> {
  return (await (await openGit(root)).getRemotes()).map(({ name }) => name);
}

export async function gitVersion(root: string): Promise<{ major: number; minor: number; text: string }> {
  const { major, minor, patch } = await (await openGit(root)).version();
  return { major, minor, text: `${major}.${minor}.${patch}` };
}

/**
 * Lists the subjects of the commits that HEAD has and the target lacks, latest first. Whole messages are read with plain
 * git, since simple-git divides its output with letters that a message may hold.
 */
export async function commitsAhead(root: string, target: string): Promise<string[]> {
  const { all } = await (await openGit(root)).log({ from: target, to: 'HEAD', symmetric: false, maxCount: 100 });
  return all.map(({ message }) => message);
}

/** Makes simple-git run git as the rest of ctxd does: with the user's variables, and with no hook or optional lock. */
async function openGit(root: string): Promise<SimpleGit> {
  const { simpleGit } = await import('simple-git');
  // No option lets this variable through. Only git itself sets it, for the aliases and hooks that it runs.
  const { GIT_CONFIG_PARAMETERS: _refused, ...env } = gitCommand({ cwd: root }, []).env;
  const git = simpleGit(root, {
    config: SETTINGS,
    // Its guards are for settings from strangers, while these are ctxd's and the user's own.
    allowConfig: ['*'],
    allowEnvironment: Object.keys(env),
    // By default a failure that prints nothing, or a signal, would count as success.
    errors: (error, { exitCode, stdErr }) =>
      exitCode === 0
        ? error
        : new CtxdError(
            `git failed in ${root}: ${Buffer.concat(stdErr).toString().trim() || error?.toString() || 'it gave no reason.'}`,
          ),
  });
  return git.env(env);
}

import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { replaceFile } from '../../files/write.ts';
import { git } from '../../git/git.ts';
import { Repository } from '../../git/repository.ts';

/**
 * A bench holds two git directories. The history has what a trial may know, and later trials add to it. The trial's own
 * borrows from it, takes what the trial writes, and is thrown away.
 */
export function gitDirsOf(bench: string): { history: string; own: string } {
  return { history: join(bench, 'history.git'), own: join(bench, 'trial', 'repo.git') };
}

/** A repository that holds the commit and its ancestors, and not one object more. */
export async function openTrialRepository(source: Repository, bench: string, commit: string): Promise<Repository> {
  const { history, own } = gitDirsOf(bench);
  const { root, commonDir } = source.project;
  mkdirSync(bench, { recursive: true });
  const format = `--object-format=${commit.length === 64 ? 'sha256' : 'sha1'}`;
  for (const each of [history, own]) await git({ cwd: bench }, ['init', '-q', '--bare', '--template=', format, each]);

  // Version 2 lets a client ask for any commit. Tags that point into what was fetched follow by themselves.
  const transport = ['-c', 'protocol.version=2', '-c', 'protocol.file.allow=always'];
  const fetch = ['fetch', '-q', '--update-shallow', '--no-recurse-submodules', commonDir, `+${commit}:refs/heads/base`];
  const inHistory = { cwd: bench, env: { GIT_DIR: history } };
  await git(inHistory, [...transport, ...fetch]);

  replaceFile(join(own, 'objects', 'info', 'alternates'), `${join(history, 'objects')}\n`);
  copyIfPresent(join(history, 'shallow'), join(own, 'shallow'));
  for (const name of ['exclude', 'attributes']) copyIfPresent(join(commonDir, 'info', name), join(own, 'info', name));
  const location = { GIT_DIR: own, GIT_WORK_TREE: root };
  const tags = await git(inHistory, ['for-each-ref', '--format=create %(refname) %(objectname)', 'refs/tags']);
  if (tags) await git({ cwd: root, env: location }, ['update-ref', '--stdin'], `${tags}\n`);
  await borrowSettings(source, own);
  const project = { ...source.project, commonDir: own, dataDir: join(bench, 'trial', 'data'), stateDir: bench };
  return new Repository(project, location);
}

/** The user's filters, line ends and LFS store apply. Nothing of a trial is for people, so nothing is signed. */
async function borrowSettings(source: Repository, gitDir: string): Promise<void> {
  const { commonDir } = source.project;
  const settings = {
    'include.path': join(commonDir, 'config'),
    'lfs.storage': resolve(commonDir, (await source.config('lfs.storage')) ?? 'lfs'),
    'commit.gpgsign': 'false',
  };
  for (const setting of Object.entries(settings)) await git({ cwd: gitDir }, ['config', '--file=config', ...setting]);
}

function copyIfPresent(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { dereference: true });
}

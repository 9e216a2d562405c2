import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { gitDirOf, type Project } from '../files/project.ts';
import { fields } from './git.ts';

/** Lists every file that could change the output of `git config --list --show-origin -z`, also those that do not exist yet. */
export function listConfigFiles(listing: string, { root, commonDir }: Project): string[] {
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, XDG_CONFIG_HOME } = process.env;
  const gitDir = existsSync(join(root, '.git')) ? gitDirOf(root) : commonDir;
  const files = [
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    GIT_CONFIG_GLOBAL ?? join(homedir(), '.gitconfig'),
    join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'config'),
    join(commonDir, 'config'),
    join(gitDir, 'config.worktree'),
    // An include may depend on the branch.
    join(gitDir, 'HEAD'),
  ];
  const all = fields(listing);
  for (const [index, origin] of all.entries()) {
    if (index % 2 === 1 || !origin.startsWith('file:')) continue;
    const file = resolve(root, origin.slice('file:'.length));
    const included = /^include(?:if\..*)?\.path\n(.*)$/s.exec(all[index + 1] ?? '')?.[1];
    files.push(file, ...(included ? [resolve(dirname(file), included.replace(/^~(?=\/)/, homedir()))] : []));
  }
  return [...new Set(files)];
}

/** Returns a text that changes whenever one of the files does. */
export function stampFiles(paths: string[]): string {
  const stamp = (path: string): string => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return `${path} ${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    } catch {
      return `${path} cannot be seen`;
    }
  };
  return paths.map(stamp).join('\n');
}

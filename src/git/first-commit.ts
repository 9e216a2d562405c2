import { readdirSync } from 'node:fs';
import { kindOf } from '../files/path-kinds.ts';
import { git, tryGit } from './git.ts';

/** A folder with only notes and hidden files holds nothing that a first commit would have to include. */
export function holdsNoProject(folder: string): boolean {
  const isNote = (name: string): boolean =>
    /^(readme|licen[cs]e)$/i.test(name) ||
    (kindOf(name) === 'prose' && !/^(requirements|CMakeLists).*\.txt$/.test(name));
  return readdirSync(folder).every((name) => name.startsWith('.') || isNote(name));
}

/** Makes the repository, unless it is there, and commits this one file. The user's other files stay as they are. */
export async function createRepository(folder: string, file: string): Promise<void> {
  const place = { cwd: folder };
  const branch = (await tryGit(place, ['config', 'init.defaultBranch'])).stdout.trim() || 'main';
  await git(place, ['-c', `init.defaultBranch=${branch}`, 'init', '--quiet']);
  await git(place, ['add', '--force', '--', file]);
  const isNameless = (await tryGit(place, ['var', 'GIT_COMMITTER_IDENT'])).exitCode !== 0;
  const identity = isNameless ? ['-c', 'user.name=ctxd', '-c', 'user.email=ctxd@localhost'] : [];
  await git(place, [...identity, 'commit', '--quiet', '--message=Start the project', '--', file]);
}

import type { Project } from '../../files/project.ts';
import { fields, tryGit } from '../../git/git.ts';
import type { Episode } from './episodes.ts';

/** The files that a change edited or deleted, and those that it made. */
export interface Changes {
  edited: string[];
  created: string[];
}

/**
 * What each episode changed, from git, since an agent's own account leaves out what it did through a shell. A commit
 * that git no longer has gives nothing.
 */
export async function readChanges(project: Project, episodes: readonly Episode[]): Promise<Map<Episode, Changes>> {
  const changesByCommit = new Map<string, Changes>();
  const commits = episodes.map((episode) => commitsOf(episode).join(' ')).filter(Boolean);
  if (commits.length === 0) return new Map();
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-status', '--no-renames'];
  const { stdout } = await tryGit({ cwd: project.root }, args, `${commits.join('\n')}\n`);

  // A commit's id, then a status letter and a path for each of its files.
  const words = fields(stdout).values();
  let changes: Changes = { edited: [], created: [] };
  for (const word of words) {
    if (word.length === 1) changes[word === 'A' ? 'created' : 'edited'].push(words.next().value ?? '');
    else {
      changes = { edited: [], created: [] };
      changesByCommit.set(word, changes);
    }
  }
  return new Map(
    episodes.flatMap((episode) => {
      const found = changesByCommit.get(commitsOf(episode)[0] ?? '');
      return found ? [[episode, found]] : [];
    }),
  );
}

/** A saved attempt may have the one before it as a second parent, so its base is named. */
function commitsOf({ ending, feature: { commit, progress } }: Episode): string[] {
  if (ending === 'passed') return commit === null ? [] : [commit];
  return progress.work ? [progress.work.commit, progress.work.base] : [];
}

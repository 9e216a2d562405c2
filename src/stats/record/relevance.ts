import { sum } from 'simple-statistics';
import type { ContextFile } from '../../core/schema/context.ts';
import type { Project } from '../../files/project.ts';
import { fields, tryGit } from '../../git/git.ts';
import { type Episode, workerRuns } from './episodes.ts';

/** Relevance sets what the Worker was given against what it read and edited. */
export interface Relevance {
  givenFiles: number;
  givenLines: number;
  usedLines: number;
  givenTokens: number;
  unusedTokens: number;
  /** A file was needed if the Worker read or edited it, and it could have been given. */
  neededFiles: number;
  missing: string[];
  unused: string[];
}

/** Returns null unless every run's CLI said what it read. */
export function computeRelevance(
  episode: Episode,
  changes: Changes | undefined,
  ownFiles: readonly string[],
): Relevance | null {
  const runs = workerRuns(episode);
  if (runs.length === 0 || runs.some(({ filesRead }) => filesRead === null)) return null;
  const given = new Map(runs.flatMap(({ context }) => context?.files ?? []).map((file) => [file.path, file]));
  const reported = runs.flatMap(({ filesRead, filesEdited }) => [...(filesRead ?? []), ...filesEdited]);
  // Pins and ctxd's own files are in the commit, but are not the Worker's edits; and the prompt names the pins.
  const apart = new Set([...ownFiles, ...episode.feature.spec.pins.map(({ path }) => path)]);
  const used = new Set([...reported, ...(changes?.edited.filter((path) => !apart.has(path)) ?? [])]);
  const created = new Set(changes?.created);
  const needed = [...used].filter((path) => given.has(path) || !(apart.has(path) || created.has(path)));

  const files = [...given.values()];
  const unused = files.filter(({ path }) => !used.has(path));
  return {
    givenFiles: files.length,
    givenLines: countLines(files),
    usedLines: countLines(files) - countLines(unused),
    givenTokens: sum(files.map(({ tokens }) => tokens)),
    unusedTokens: sum(unused.map(({ tokens }) => tokens)),
    neededFiles: needed.length,
    missing: needed.filter((path) => !given.has(path)).sort(),
    unused: unused.map(({ path }) => path).sort(),
  };
}

function countLines(files: readonly ContextFile[]): number {
  return sum(files.flatMap(({ lines }) => lines.map(([first, last]) => last - first + 1)));
}

export interface Changes {
  edited: string[];
  created: string[];
}

/**
 * Returns what each episode changed, from git, since an agent's own account leaves out what it did through a shell. A
 * commit that git no longer has gives nothing.
 */
export async function readChanges(project: Project, episodes: readonly Episode[]): Promise<Map<Episode, Changes>> {
  const changesByCommit = new Map<string, Changes>();
  const commits = episodes.map((episode) => commitsOf(episode).join(' ')).filter(Boolean);
  if (commits.length === 0) return new Map();
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-status', '--no-renames'];
  const { stdout } = await tryGit({ cwd: project.root }, args, `${commits.join('\n')}\n`);

  // Git prints a commit's id, then a status letter and a path for each of its files.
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
function commitsOf({ ending, feature: { commit, soFar } }: Episode): string[] {
  if (ending === 'passed') return commit === null ? [] : [commit];
  return soFar.work ? [soFar.work.commit, soFar.work.base] : [];
}

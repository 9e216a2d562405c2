import { sum } from 'simple-statistics';
import type { ContextFile } from '../../core/schema/context.ts';
import type { Changes } from './changes.ts';
import { type Episode, workerRuns } from './episodes.ts';

/** What the Worker was given, set against what it read and edited. */
export interface Relevance {
  givenFiles: number;
  givenLines: number;
  usedLines: number;
  givenTokens: number;
  unusedTokens: number;
  /** The files that it read or edited and that could have been given. */
  neededFiles: number;
  missing: string[];
  unused: string[];
}

/** Null unless every run's CLI said what it read. */
export function relevanceOf(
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
    givenLines: linesIn(files),
    usedLines: linesIn(files) - linesIn(unused),
    givenTokens: sum(files.map(({ tokens }) => tokens)),
    unusedTokens: sum(unused.map(({ tokens }) => tokens)),
    neededFiles: needed.length,
    missing: needed.filter((path) => !given.has(path)).sort(),
    unused: unused.map(({ path }) => path).sort(),
  };
}

function linesIn(files: readonly ContextFile[]): number {
  return sum(files.flatMap(({ lines }) => lines.map(([first, last]) => last - first + 1)));
}

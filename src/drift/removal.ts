import { isForeign, isInside, nameOf, resolveFrom } from './repository/checkout.ts';
import type { Change, History, RemovedLine } from './repository/history.ts';
import { matchOf } from './rules/paths/globs.ts';
import { isOutput } from './rules/paths/shape.ts';
import type { Missing, NameSuspect, PathSuspect } from './suspect.ts';

export interface Removal {
  /** What was removed or, for a name, the file that declared it. */
  path: string;
  /** The folder from which the text named the path, where that is known. */
  base?: string;
  change: Change;
}

/** Those of the suspects that git saw go, each with how it went. */
export async function removalsOf(suspects: Missing[], history: History): Promise<Map<Missing, Removal>> {
  const manifests = new Set(suspects.flatMap((suspect) => (suspect.kind === 'name' ? suspect.files : [])));
  const lines = await history.removedLines([...manifests]);
  const removals = new Map<Missing, Removal>();
  for (const suspect of suspects) {
    const removal =
      suspect.kind === 'name' ? removalOfName(suspect, lines) : removalOfPath(suspect, await history.removedFiles());
    if (removal) removals.set(suspect, removal);
  }
  return removals;
}

function removalOfName({ declares, files }: NameSuspect, lines: RemovedLine[]): Removal | null {
  const line = lines.find((each) => declares(each) && files.includes(each.file));
  return line ? { path: line.file, change: line.change } : null;
}

function removalOfPath(suspect: PathSuspect, removed: Map<string, Change>): Removal | null {
  const { form, bases, path, written, floating } = suspect;
  if (form === 'glob') {
    const last = matchOf(path, removed.keys());
    return last ? { path: last, change: removed.get(last) ?? null } : null;
  }
  // `Acme.Core` is a name in code, though a folder may once have had it.
  const mayBeFolder = written.includes('/') || !path.includes('.');
  const name = nameOf(path);
  const candidates = [...removed].filter(([file]) => (mayBeFolder ? file.includes(name) : nameOf(file) === name));
  for (const base of bases) {
    const [place] = resolveFrom([base], path);
    const entry = candidates.find(([file]) => place !== undefined && isInside(file, place));
    if (place && entry) return { path: place, base, change: entry[1] };
  }
  if (!floating) return null;
  for (const [file, change] of candidates) {
    const start = `/${file}/`.indexOf(`/${path}/`);
    if (start === -1) continue;
    // A build or another project may have held a file of any name.
    const above = file.slice(0, start);
    if (!isOutput(above) && !isForeign(above)) return { path: above + path, change };
  }
  return null;
}

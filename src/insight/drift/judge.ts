import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { shortCommit } from '../../core/text.ts';
import { type Checkout, isInside, nameOf, parentOf, resolveFrom } from './repository/checkout.ts';
import type { Change, History, Move, RemovedLine } from './repository/history.ts';
import { ignoredAmong, namedInCode } from './repository/search.ts';
import { matchOf } from './rules/globs.ts';
import { kindOf } from './rules/path-shape.ts';
import type { Finding, NameSuspect, PathSuspect, Suspect } from './suspect.ts';

/** Where a path stood, from which folder the text named it, and what took it away. */
interface Removal {
  path: string;
  base: string | undefined;
  change: Change;
}

/** Asks git about all the suspects at once, and returns the finding for each one that is proved. */
export async function judge(suspects: Suspect[], checkout: Checkout, history: History): Promise<Map<Suspect, Finding>> {
  const paths = suspects.filter((suspect) => suspect.kind === 'path');
  const names = suspects.filter((suspect) => suspect.kind === 'name');
  const [ignored, removedFiles, removedLines] = await Promise.all([
    ignoredAmong(checkout.root, [...new Set(paths.flatMap(placesOf))]),
    paths.length > 0 ? history.removedFiles() : new Map<string, Change>(),
    history.removedLines([...new Set(names.flatMap((suspect) => suspect.files))]),
  ]);
  const findings = new Map<Suspect, Finding>();
  const unproved = new Map<PathSuspect | NameSuspect, Finding>();
  for (const suspect of suspects) {
    if (suspect.kind === 'finding') {
      findings.set(suspect, suspect);
      continue;
    }
    // On disk but not listed is an empty folder, or a file in the wrong letter case on a disk that ignores case.
    const excused = (place: string): boolean => ignored.has(place) || existsSync(join(checkout.root, place));
    if (suspect.kind === 'path' && placesOf(suspect).some(excused)) continue;
    const proved =
      suspect.kind === 'path' ? await provePath(suspect, removedFiles, history) : proveName(suspect, removedLines);
    if (proved === 'excused') continue;
    if (proved) findings.set(suspect, proved);
    else if (suspect.proof === 'sure') findings.set(suspect, describe(suspect, checkout));
    else if (suspect.proof === 'unless-in-code') unproved.set(suspect, describe(suspect, checkout));
  }
  const inCode = await namedInCode(checkout.root, [...unproved.keys()].map(wordFor));
  for (const [suspect, finding] of unproved) if (!inCode.has(wordFor(suspect))) findings.set(suspect, finding);
  return findings;
}

/** A glob is tried with a letter for each wildcard. */
function placesOf({ bases, path, form }: PathSuspect): string[] {
  return resolveFrom(bases, form === 'glob' ? path.replace(/\*+/g, 'x').replace(/\{([^,]*).*\}/, '$1') : path);
}

/** What code would have to hold to make or use the thing. It often joins a file's name to a folder. */
function wordFor(suspect: PathSuspect | NameSuspect): string {
  if (suspect.kind === 'name') return suspect.name;
  if (suspect.form === 'glob') return suspect.path;
  if (kindOf(suspect.path) !== 'other') return nameOf(suspect.path);
  return suspect.form === 'tree' ? posix.join(nameOf(suspect.bases[0] ?? ''), suspect.path) : suspect.path;
}

function proveName(suspect: NameSuspect, lines: RemovedLine[]): Finding | null {
  const line = lines.find(({ file, text }) => suspect.declares(text) && suspect.files.includes(file));
  return line ? findingFor(suspect, `Removed from ${line.file} ${when(line.change)}`) : null;
}

async function provePath(
  suspect: PathSuspect,
  removed: Map<string, Change>,
  history: History,
): Promise<Finding | 'excused' | null> {
  if (suspect.form === 'glob') {
    const last = matchOf(suspect.path, removed.keys());
    return last ? findingFor(suspect, `Its last match, ${last}, went ${when(removed.get(last) ?? null)}`) : null;
  }
  const removal = removalOf(suspect, removed);
  if (!removal) return null;
  const move = await history.follow(removal.path);
  if (!move) return findingFor(suspect, `${removal.path} was deleted ${when(removal.change)}`);
  // A text that gives the new name too is a note on the move, in whatever language.
  const newName = nameOf(move.to);
  if (!suspect.path.includes(newName) && kindOf(newName) !== 'other' && suspect.nearby?.includes(newName))
    return 'excused';
  const finding = findingFor(suspect, `Moved to ${move.to} ${when(removal.change)}`);
  return { ...finding, replace: replacement(suspect, removal, move) };
}

function removalOf({ bases, path, written, floating }: PathSuspect, removed: Map<string, Change>): Removal | null {
  // `Acme.Core` is a name in code, though a folder may once have had it.
  const mayBeFolder = written.includes('/') || !path.includes('.');
  const candidates = [...removed].filter(([file]) =>
    mayBeFolder ? file.includes(nameOf(path)) : nameOf(file) === path,
  );
  for (const base of bases) {
    const [place] = resolveFrom([base], path);
    const entry = candidates.find(([file]) => place !== undefined && isInside(file, place));
    if (place && entry) return { path: place, base, change: entry[1] };
  }
  if (!floating) return null;
  for (const [file, change] of candidates) {
    const start = `/${file}/`.indexOf(`/${path}/`);
    if (start !== -1) return { path: file.slice(0, start + path.length), base: undefined, change };
  }
  return null;
}

/** The new path, written the way the old one was. In a diagram, only a new name in the same folder can be put in. */
function replacement({ written, path, form, proof }: PathSuspect, removal: Removal, move: Move): Finding['replace'] {
  const { base } = removal;
  const isExample = proof === 'if-removed' && form === 'tree';
  if (
    !move.certain ||
    base === undefined ||
    isExample ||
    !written.includes(path) ||
    !/^[\p{L}\p{N}_./-]+$/u.test(move.to)
  )
    return undefined;
  if (form === 'tree' && parentOf(move.to) !== parentOf(removal.path)) return undefined;
  return { from: written, to: written.replace(path, posix.relative(`/${base}`, `/${move.to}`)) };
}

/** A finding on which git has nothing to add. */
function describe(suspect: PathSuspect | NameSuspect, checkout: Checkout): Finding {
  if (suspect.kind === 'name') return findingFor(suspect, suspect.evidence);
  if (suspect.form === 'glob') return findingFor(suspect, 'No file in the repository matches it, from any folder');
  const [place = suspect.path] = placesOf(suspect);
  const namesakes = checkout.endingIn(nameOf(suspect.path)).filter((path) => checkout.files.has(path));
  const hint = namesakes.length === 1 ? `; there is ${namesakes[0]}` : '';
  return findingFor(suspect, `${place} is not in the repository${hint}`);
}

function findingFor(suspect: PathSuspect | NameSuspect, evidence: string): Finding {
  const finding = { kind: 'finding', offset: suspect.offset, evidence } as const;
  if (suspect.kind === 'name') return { ...finding, type: suspect.type, description: suspect.description };
  if (suspect.form === 'glob')
    return { ...finding, type: 'dead-rule', description: `\`${suspect.written}\` matches no file` };
  const shown = suspect.form === 'tree' ? posix.join(suspect.bases[0] ?? '', suspect.written) : suspect.written;
  return { ...finding, type: 'stale-path', description: `\`${shown}\` does not exist` };
}

function when(change: Change): string {
  return change === null ? 'in a change that is not committed' : `in ${shortCommit(change)}`;
}

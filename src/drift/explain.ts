import { posix } from 'node:path';
import { shortCommit } from '../core/text.ts';
import type { Document } from './read/documents.ts';
import type { Confidence } from './report.ts';
import { type Checkout, isForeign, isInside, nameOf, parentOf, resolveFrom } from './repository/checkout.ts';
import type { Change, History, Move, RemovedLine } from './repository/history.ts';
import { findGlobMatch } from './rules/paths/mentions.ts';
import { isOutput, kindOf, meantBySlip } from './rules/paths/shape.ts';
import { hasTop } from './rules/paths/weigh.ts';
import type { Finding, Missing, NameSuspect, PathSuspect, UnlistedModule } from './suspect.ts';

interface Removal {
  /** The path is what was removed or, for a name, the file that declared it. */
  path: string;
  /** The base is the folder from which the text named the path, where that is known. */
  base?: string;
  change: Change;
}

/** Returns those of the suspects that git saw go, each with how it went. */
export async function findRemovals(suspects: Missing[], history: History): Promise<Map<Missing, Removal>> {
  const manifests = new Set(suspects.flatMap((suspect) => (suspect.kind === 'name' ? suspect.files : [])));
  const lines = await history.removedLines([...manifests]);
  const removals = new Map<Missing, Removal>();
  for (const suspect of suspects) {
    const removal =
      suspect.kind === 'name'
        ? findNameRemoval(suspect, lines)
        : findPathRemoval(suspect, await history.removedFiles());
    if (removal) removals.set(suspect, removal);
  }
  return removals;
}

function findNameRemoval({ declares, files }: NameSuspect, lines: RemovedLine[]): Removal | null {
  const line = lines.find((each) => declares(each) && files.includes(each.file));
  return line ? { path: line.file, change: line.change } : null;
}

function findPathRemoval(suspect: PathSuspect, removed: Map<string, Change>): Removal | null {
  const { form, bases, path, written, floating } = suspect;
  if (form === 'glob') {
    const last = findGlobMatch(path, removed.keys());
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

/** A path with other characters might need quoting or escaping where it is put. */
const PLAIN_PATH = /^[\p{L}\p{N}_./-]+$/u;

/** Returns the finding for something that git saw go. It returns null if the text turns out to know that. */
export async function explainRemoval(suspect: Missing, removal: Removal, history: History): Promise<Finding | null> {
  const when = describeChange(removal.change);
  if (suspect.kind === 'name' && suspect.type === 'wrong-version') {
    return toFinding(suspect, 'proved', `${suspect.evidence}, raised ${when}`);
  }
  if (suspect.kind === 'name') return toFinding(suspect, 'proved', `Removed from ${removal.path} ${when}`);
  if (suspect.form === 'glob') return toFinding(suspect, 'proved', `Its last match, ${removal.path}, went ${when}`);
  const move = await history.follow(removal.path);
  if (!move) return toFinding(suspect, 'proved', `${removal.path} was deleted ${when}`);
  if (isNoteOnMove(suspect, move)) return null;
  return {
    ...toFinding(suspect, 'proved', `Moved to ${move.to} ${when}`),
    replace: replacement(suspect, removal, move),
  };
}

/** Returns the finding for something of which git knows nothing. */
export function explainMissing(suspect: Missing, checkout: Checkout): Finding {
  if (suspect.kind === 'name')
    return toFinding(suspect, isRefutedByManifest(suspect) ? 'proved' : 'likely', suspect.evidence);
  if (suspect.form === 'glob')
    return toFinding(suspect, 'likely', 'No file in the repository matches it, from any folder');
  const { form, path, bases } = suspect;
  const home = bases.filter((base) => hasTop(path, [base], checkout));
  // Prose need not start from its document's folder, so naming that would be a guess.
  const [place = path] = resolveFrom(form === 'inline' ? home : [...home, ...bases], path);
  const meant = meantBySlip(path, bases, checkout) ?? onlyNamesakeNear(place, checkout);
  return toFinding(suspect, 'likely', `${place} is not in the repository${meant ? `; there is ${meant}` : ''}`);
}

/** A manifest settles whether a command's script or target exists. It cannot say whether prose means that a library is in use. */
function isRefutedByManifest({ proof, files }: NameSuspect): boolean {
  return proof === 'sure' && files.length > 0;
}

/** Returns the finding for a module that a list lacks. If it was there all along, the list may leave it out on purpose. */
export async function explainUnlisted(
  { path, listed, total }: UnlistedModule,
  { file, text }: Document,
  history: History,
): Promise<Finding> {
  const rows = listed.map((each) => ({ path: each.path, line: text.slice(0, each.offset).split('\n').length }));
  const added = await history.findAdditionAfter(path, file, rows);
  const share = `The list has ${listed.length} of the ${total} modules in ${parentOf(path) || '.'}/`;
  return {
    kind: 'finding',
    type: 'missing-module',
    confidence: added ? 'proved' : 'likely',
    offset: listed[0]?.offset ?? 0,
    description: `\`${path}/\` is not in the list of modules`,
    evidence: added
      ? `${share}. This one came later, ${describeChange(added.change)}`
      : `${share}. Git does not show that this one came later`,
  };
}

function describeChange(change: Change): string {
  return change === null ? 'in a change that is not committed' : `in ${shortCommit(change)}`;
}

function onlyNamesakeNear(place: string, checkout: Checkout): string | undefined {
  const [namesake, ...more] = checkout.endingIn(nameOf(place)).filter((each) => checkout.files.has(each));
  return namesake && more.length === 0 && isInside(namesake, parentOf(parentOf(place))) ? namesake : undefined;
}

/** A text that gives the new name too is a note on the move, in whatever language. */
function isNoteOnMove({ path, nearby = '' }: PathSuspect, move: Move): boolean {
  const name = nameOf(move.to);
  return name !== nameOf(path) && kindOf(name) !== 'other' && nearby.split(/[\s`/*,()[\]]/).includes(name);
}

/** Returns the new path, written the way the old one was. A diagram can only take a new name in the same folder. */
function replacement({ written, path, form }: PathSuspect, removal: Removal, move: Move): Finding['replace'] {
  if (!move.certain || removal.base === undefined || !written.includes(path)) return undefined;
  if (form === 'tree' && parentOf(move.to) !== parentOf(removal.path)) return undefined;
  const relative = posix.relative(`/${removal.base}`, `/${move.to}`);
  return PLAIN_PATH.test(relative) ? { from: written, to: written.replace(path, relative) } : undefined;
}

function toFinding(suspect: Missing, confidence: Confidence, evidence: string): Finding {
  const finding = { kind: 'finding', confidence, offset: suspect.offset, evidence } as const;
  if (suspect.kind === 'name') return { ...finding, type: suspect.type, description: suspect.description };
  const { form, written, bases } = suspect;
  if (form === 'glob') return { ...finding, type: 'dead-rule', description: `\`${written}\` matches no file` };
  const shown = form === 'tree' ? posix.join(bases[0] ?? '', written) : written;
  return { ...finding, type: 'stale-path', description: `\`${shown}\` does not exist` };
}

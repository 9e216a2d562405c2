import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { explainMissing, explainRemoval, type Removal } from './explain.ts';
import { type Checkout, isInside, nameOf, resolveFrom } from './repository/checkout.ts';
import type { Change, History, RemovedLine } from './repository/history.ts';
import { ignoredAmong, namedInCode, namedInSetup } from './repository/search.ts';
import { matchOf } from './rules/paths/globs.ts';
import { kindOf } from './rules/paths/shape.ts';
import type { Finding, NameSuspect, PathSuspect, Proof, Suspect } from './suspect.ts';

type Missing = PathSuspect | NameSuspect;

/** Asks git about all the suspects at once, and returns the finding for each one that is proved. */
export async function judge(suspects: Suspect[], checkout: Checkout, history: History): Promise<Map<Suspect, Finding>> {
  const paths = suspects.filter((suspect) => suspect.kind === 'path');
  const names = suspects.filter((suspect) => suspect.kind === 'name');
  const [ignored, removedFiles, removedLines] = await Promise.all([
    ignoredAmong(checkout.root, [...new Set(paths.flatMap(placesOf))]),
    paths.length > 0 ? history.removedFiles() : new Map<string, Change>(),
    history.removedLines([...new Set(names.flatMap((suspect) => suspect.files))]),
  ]);
  // On disk but not listed is an empty folder, or a name in another letter case on a disk that ignores case.
  const isExcused = (place: string): boolean => ignored.has(place) || existsSync(join(checkout.root, place));
  const missing = [...names, ...paths.filter((suspect) => !placesOf(suspect).some(isExcused))].map((suspect) => ({
    suspect,
    removal: suspect.kind === 'name' ? removalOfName(suspect, removedLines) : removalOfPath(suspect, removedFiles),
  }));
  const unproved = missing.filter(({ removal }) => !removal).map(({ suspect }) => suspect);
  const [proved, findings] = await Promise.all([provedBySearch(unproved, checkout.root), explainAll(missing, history)]);
  for (const suspect of proved) findings.set(suspect, explainMissing(suspect, checkout));
  for (const suspect of suspects) if (suspect.kind === 'finding') findings.set(suspect, suspect);
  return findings;
}

/** Of the suspects that git never saw, those that nothing in the code excuses. */
async function provedBySearch(suspects: Missing[], root: string): Promise<Missing[]> {
  const needing = (proof: Proof): Missing[] => suspects.filter((suspect) => suspect.proof === proof);
  const unnamed = async (proof: Proof, search: typeof namedInCode): Promise<Missing[]> => {
    const named = await search(root, needing(proof).flatMap(spellingsOf));
    return needing(proof).filter((suspect) => !spellingsOf(suspect).some((word) => named.has(word)));
  };
  const searched = await Promise.all([
    unnamed('unless-in-code', namedInCode),
    unnamed('unless-in-setup', namedInSetup),
  ]);
  return [...needing('sure'), ...searched.flat()];
}

async function explainAll(
  missing: { suspect: Missing; removal: Removal | null }[],
  history: History,
): Promise<Map<Suspect, Finding>> {
  const findings = new Map<Suspect, Finding>();
  for (const { suspect, removal } of missing) {
    const finding = removal && (await explainRemoval(suspect, removal, history));
    if (finding) findings.set(suspect, finding);
  }
  return findings;
}

/** A glob is tried with a letter for each wildcard. */
function placesOf({ bases, path, form }: PathSuspect): string[] {
  return resolveFrom(bases, form === 'glob' ? path.replace(/\*+/g, 'x').replace(/\{([^,]*).*\}/, '$1') : path);
}

/** What code would have to hold to make or use the thing. It often joins a file's name to a folder. */
function spellingsOf(suspect: Missing): string[] {
  if (suspect.kind === 'name') return suspect.spellings;
  const { form, path, bases } = suspect;
  if (form !== 'glob' && kindOf(path) !== 'other') return [nameOf(path)];
  // In `jobs/Scheduler`, the last part may be a class.
  if (form === 'inline' && /\/[A-Z]\w+$/.test(path)) return [path, nameOf(path)];
  return [form === 'tree' ? posix.join(nameOf(bases[0] ?? ''), path) : path];
}

function removalOfName({ declares, files }: NameSuspect, lines: RemovedLine[]): Removal | null {
  const line = lines.find(({ file, text }) => declares(text) && files.includes(file));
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
    if (start !== -1) return { path: file.slice(0, start + path.length), change };
  }
  return null;
}

import { type Stance, stanceBetween } from '../../read/stance.ts';
import type { TreeEntry } from '../../read/tree.ts';
import { type Checkout, isInside, resolveFrom } from '../../repository/checkout.ts';
import { doubted, type PathSuspect, type Proof } from '../../suspect.ts';
import {
  isAmongSources,
  isMadeByRuns,
  isOutput,
  isPlaceholder,
  isProduct,
  kindOf,
  mayBeOutput,
  toPath,
} from './shape.ts';

export const GENERATED = /generated|downloaded|created (?:by|at|on)|自动|生成/i;
const NOT_COMMITTED = /\((?:downloaded|generated)\)/i;
/** Of a source file, these only tell what it does. */
const FILLED = /created|runtime(?!-)|output|example|e\.g\./i;
/** As in the row `a.ts, b.ts` or `a.ts / b.ts`. */
const MORE_NAMES = /^ (\/ )?\w[\w-]*\.\w+(,|\s|$)/;

/** The entries that are not in the folder `base`. A missing folder stands for everything in it. */
export function missingFrom(entries: TreeEntry[], base: string, checkout: Checkout): PathSuspect[] {
  const isInPlace = countFound(entries, base, checkout) > 0;
  return entries.flatMap((entry): PathSuspect[] => {
    const path = pathOf(entry);
    const place = placeOf(entry, base);
    if (path === null || place === undefined) return [];
    if (checkout.folders.has(place)) {
      const all = [...missingFromComment(entry, place, checkout), ...missingFrom(entry.children, place, checkout)];
      const inside = isOutput(path) ? all.filter((each) => isWritten(each, checkout)) : all;
      return stanceOnEntry(entry) === 'possible' ? inside.map(doubted) : inside;
    }
    if (isOutput(path) || NOT_COMMITTED.test(entry.comment)) return [];
    // What hangs below a file is its contents.
    if (checkout.hasAsWritten(place, entry.text))
      return MORE_NAMES.test(entry.comment) ? missingFromComment(entry, base, checkout) : [];
    // Git cannot hold an empty folder.
    if (stanceOnEntry(entry) === 'absent' || /\(.*\bempty(?:\)| dir| folder)/i.test(entry.comment)) return [];
    // A diagram may leave out a level, but then it does so for the whole row of neighbours.
    const deeper = base === '' || isInPlace ? [] : checkout.endingIn(path).filter((each) => isInside(each, base));
    const [only] = deeper;
    if (only && deeper.length === 1 && checkout.folders.has(only) && entry.children.length > 0) {
      return missingFrom(entry.children, only, checkout);
    }
    const proof = deeper.length > 0 ? 'if-removed' : proofFor(entry, place, isInPlace);
    const { offset, text: written } = entry;
    return [{ kind: 'path', form: 'tree', offset, written, path, bases: [base], floating: false, proof }];
  });
}

function isWritten({ bases, path }: PathSuspect, checkout: Checkout): boolean {
  return resolveFrom(bases, path).some((place) => !isMadeByRuns(place, [place], checkout));
}

/** A folder's comment often lists its files, as in `api/  # users.ts, orders.ts`. */
function missingFromComment({ comment, commentOffset }: TreeEntry, folder: string, checkout: Checkout): PathSuspect[] {
  return [...comment.matchAll(/(?<=[\s(])\w[\w.-]*\.[a-z]+(?=[,\s)]|$)/g)].flatMap(({ 0: name, index }) => {
    if (kindOf(name) !== 'source' || isProduct(name) || checkout.endingIn(name).length > 0) return [];
    // Such as `Commander.js`.
    if (/^[A-Z]\w*\.js$/.test(name) && !checkout.keepsItsType(`${folder}/${name}`)) return [];
    const stance = stanceBetween(comment.slice(0, index), comment.slice(index + name.length));
    if (stance === 'absent') return [];
    const proof = stance === 'present' && !isPlaceholder(name) ? 'unless-in-code' : 'if-removed';
    const offset = commentOffset + index;
    return [{ kind: 'path', form: 'tree', offset, written: name, path: name, bases: [folder], floating: false, proof }];
  });
}

function proofFor(entry: TreeEntry, place: string, isInPlace: boolean): Proof {
  const kind = kindOf(place);
  const isMade = GENERATED.test(entry.comment) || (kind !== 'source' && FILLED.test(entry.comment));
  const isPattern = [place, ...entry.children.map((child) => `${place}/${child.text}`)].some(
    (path) => /[<{]/.test(path) || isPlaceholder(path),
  );
  if (isMade && kind !== 'source') return 'if-all-gone';
  if (isMade || isPattern || mayBeOutput(place) || stanceOnEntry(entry) === 'possible') return 'if-removed';
  // With no slash and no neighbour in place, it may hang below what depends on it.
  const isFolder = /^\/|\/$/.test(entry.text) || holdsSource(entry) || (entry.children.length > 0 && isInPlace);
  if (kind === 'source' || (isFolder && (holdsSource(entry) || isAmongSources(place)))) return 'sure';
  const isBareName = isInPlace && /^[a-z](?!.*\.[A-Z])[\w.-]*$/.test(entry.text);
  return isFolder || isBareName || kind === 'data' || /^\.|file(\.\w+)?$/.test(entry.text)
    ? 'unless-in-code'
    : 'if-removed';
}

/** Whatever follows a name in a diagram describes it, with or without a mark between them. */
function stanceOnEntry({ comment }: TreeEntry): Stance {
  return stanceBetween('', `: ${comment.replace(/^[\s#/<←—–-]+/, '')}`);
}

function holdsSource(entry: TreeEntry): boolean {
  return entry.children.some((child) => kindOf(child.text) === 'source' || holdsSource(child));
}

export function pathOf(entry: TreeEntry): string | null {
  return toPath(entry.text.replace(/^\//, ''));
}

function placeOf(entry: TreeEntry, base: string): string | undefined {
  const path = pathOf(entry);
  return path === null ? undefined : resolveFrom([base], path)[0];
}

export function countFound(entries: TreeEntry[], base: string, checkout: Checkout): number {
  let found = 0;
  for (const entry of entries) {
    const place = placeOf(entry, base);
    if (place !== undefined && checkout.hasAsWritten(place, entry.text))
      found += 1 + countFound(entry.children, place, checkout);
  }
  return found;
}

import type { Block } from '../../read/markdown.ts';
import { type Stance, stanceBetween, stanceOnDiagram } from '../../read/stance.ts';
import type { TreeEntry } from '../../read/tree.ts';
import { type Checkout, isExample, isInside, nameOf, resolveFrom } from '../../repository/checkout.ts';
import { doubted, type PathSuspect, type Proof } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import {
  hasUsualTop,
  isAmongSources,
  isMadeByRuns,
  isOutput,
  isPlaceholder,
  isProduct,
  kindOf,
  mayBeOutput,
  toPath,
} from './shape.ts';

/** Below this share of entries found, a diagram shows something else: another project, an output, a pattern. */
const LEAST_FOUND = 1 / 3;
/** It takes more to place a diagram in a folder that nothing in the text names. */
const LEAST_FOUND_UNNAMED = 2 / 3;
const NEVER_A_PROJECT = /^(tests?|__tests__)\//;
const MOST_ROOTS = 200;

interface Fit {
  entries: TreeEntry[];
  base: string;
  found: number;
}

/** Returns the entries of a directory diagram that are not there. */
export function checkTree(top: TreeEntry[], block: Block, context: Context): PathSuspect[] {
  const stance = stanceOnDiagram(block);
  if (stance === 'absent') return [];
  const bases = [...homeFolders(context), ...namedFolders(context, block)];
  const whole = bestFit(top, bases, context);
  // Several roots in one block need not share a parent.
  const apart = top.length > 1 && top.every((entry) => entry.children.length > 0);
  const fits = apart ? top.map((entry) => bestFit([entry], [whole.base, ...bases], context)) : [whole];
  return fits.flatMap((fit, index) => {
    const missing = missingFrom(fit.entries, fit.base, context.checkout).filter(
      (each) => !isAtHome(each, fit, bases, context),
    );
    const roots = apart ? top.slice(index, index + 1) : top;
    const standsWithOurs = apart && whole.found > 0 && fit.entries[0] === roots[0];
    const isOurs = standsWithOurs || showsThisProject(fit, missing.length, roots, bases, context);
    return stance === 'present' && isOurs ? missing : missing.map(doubted);
  });
}

function showsThisProject(
  { entries, base, found }: Fit,
  missing: number,
  roots: TreeEntry[],
  bases: string[],
  context: Context,
): boolean {
  const [root] = roots;
  const hasLabel = entries[0] !== root;
  if (root && hasLabel && GENERATED.test(root.comment)) return false;
  // `<module>/` stands for many folders, each of which has only some of the layout.
  if (root && hasLabel && base !== '' && /[<{]/.test(root.text)) return false;
  const isPlaced = bases.includes(base);
  // The diagram of what a tool makes fits a sample project.
  if (!isPlaced && isExample(base)) return false;
  if (isPlaced && roots.some(({ text }) => text.startsWith('src/'))) return true;
  if (found > 0 && base !== '' && base === context.document.folder) return true;
  const isNamed = isPlaced || !hasLabel || roots.some((entry) => pathOf(entry) === nameOf(base));
  return found / (found + missing) >= (isNamed ? LEAST_FOUND : LEAST_FOUND_UNNAMED);
}

/** The rows of a flat list may each start from a folder of their own. */
function isAtHome({ path, bases: [base] }: PathSuspect, fit: Fit, bases: string[], { checkout }: Context): boolean {
  return base === fit.base && path.includes('/') && resolveFrom(bases, path).some((place) => checkout.has(place));
}

/** The first row may be a real folder or only the project's name, and the diagram may start at any depth. */
function bestFit(top: TreeEntry[], bases: string[], { checkout }: Context): Fit {
  const [first] = top;
  const labelled = first && top.length === 1 && first.children.length > 0;
  const readings = labelled ? [top, first.children] : [top];
  const fits = readings.flatMap((entries) => {
    const roots = new Set([...bases, ...entries.flatMap((entry) => parentsOf(entry, checkout)).slice(0, MOST_ROOTS)]);
    return [...roots].map((base) => ({ entries, base, found: countFound(entries, base, checkout) }));
  });
  const best = bestOf(fits);
  if (!labelled) return best;
  // Neither one chance likeness, such as an `index.ts`, nor a folder that took its place stands for a `src/` that is gone.
  const isGuess = best.found <= 1 || !bases.includes(best.base) || best.base.startsWith(`${pathOf(first)}/`);
  const keepsLabel = NEVER_A_PROJECT.test(first.text) || (isGuess && hasUsualTop(first.text));
  return keepsLabel ? bestOf(fits.filter((fit) => fit.entries === top)) : best;
}

function bestOf(fits: Fit[]): Fit {
  return fits.reduce((leader, fit) => (fit.found > leader.found ? fit : leader));
}

function parentsOf(entry: TreeEntry, checkout: Checkout): string[] {
  const path = pathOf(entry);
  return path === null ? [] : checkout.endingIn(path).map((each) => each.slice(0, -path.length).replace(/\/$/, ''));
}

const GENERATED = /generated|downloaded|created (?:by|at|on)|自动|生成/i;
const NOT_COMMITTED = /\((?:downloaded|generated)\)/i;
/** Of a source file, these only tell what it does. */
const FILLED = /created|runtime(?!-)|output|example|e\.g\./i;
/** A row may hold more names, as in `a.ts, b.ts` or `a.ts / b.ts`. */
const MORE_NAMES = /^ (\/ )?\w[\w-]*\.\w+(,|\s|$)/;

/** Returns the entries that are not in the folder `base`. A missing folder stands for everything in it. */
function missingFrom(entries: TreeEntry[], base: string, checkout: Checkout): PathSuspect[] {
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
    const proof = deeper.length > 0 ? 'if-removed' : chooseProof(entry, place, isInPlace);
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
    // A name such as `Commander.js` is a product's.
    if (/^[A-Z]\w*\.js$/.test(name) && !checkout.keepsItsType(`${folder}/${name}`)) return [];
    const stance = stanceBetween(comment.slice(0, index), comment.slice(index + name.length));
    if (stance === 'absent') return [];
    const proof = stance === 'present' && !isPlaceholder(name) ? 'unless-in-code' : 'if-removed';
    const offset = commentOffset + index;
    return [{ kind: 'path', form: 'tree', offset, written: name, path: name, bases: [folder], floating: false, proof }];
  });
}

function chooseProof(entry: TreeEntry, place: string, isInPlace: boolean): Proof {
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

function pathOf(entry: TreeEntry): string | null {
  return toPath(entry.text.replace(/^\//, ''));
}

function placeOf(entry: TreeEntry, base: string): string | undefined {
  const path = pathOf(entry);
  return path === null ? undefined : resolveFrom([base], path)[0];
}

function countFound(entries: TreeEntry[], base: string, checkout: Checkout): number {
  let found = 0;
  for (const entry of entries) {
    const place = placeOf(entry, base);
    if (place !== undefined && checkout.hasAsWritten(place, entry.text))
      found += 1 + countFound(entry.children, place, checkout);
  }
  return found;
}

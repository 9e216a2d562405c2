import type { Block } from '../../read/markdown.ts';
import { stanceOnDiagram } from '../../read/stance.ts';
import type { TreeEntry } from '../../read/tree.ts';
import { type Checkout, isExample, nameOf, resolveFrom } from '../../repository/checkout.ts';
import { doubted, type PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import { hasUsualTop } from './shape.ts';
import { countFound, GENERATED, missingFrom, pathOf } from './tree-entries.ts';

/** Below this share of entries found, a diagram shows something else: another project, an output, a pattern. */
const LEAST_FOUND = 1 / 3;
/** It takes more to place a diagram in a folder that nothing in the text names. */
const LEAST_FOUND_UNNAMED = 2 / 3;
const NEVER_A_PROJECT = /^(tests?|__tests__)\//;
const MOST_ROOTS = 200;

/** A way to lay a diagram over the checkout. */
interface Fit {
  entries: TreeEntry[];
  base: string;
  found: number;
}

/** The entries of a directory diagram that are not there. */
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

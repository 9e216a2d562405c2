// These functions read what the text around a missing path shows, in whatever language it is written.
import { memoized } from '../../../core/lists.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import { earlierInItem, headsItem, wordsAround } from '../../read/position.ts';
import { type Checkout, resolveFrom } from '../../repository/checkout.ts';
import type { Context } from '../context.ts';
import { kindOf, toPath } from './shape.ts';

const FIRST_PATH = /^[|*`\s]*\/?([\w-]*[./][\w./-]*)/;
const FEWEST_FOUND = 2;
const MOST_ROWS_TRIED = 30;
const NOTHING: Part = { paths: [], found: 0 };
const OTHER_PLACE = /~\/|https?:\/\/|(?<!\b(?:this|the|our) )\b(?:repos?|repository|codebase)\b(?! root)/i;
/** A path outside the checkout starts at home, behind a variable, or at the root of the disk. */
const OUTER_ROOT = anyOf(/~/, /\$\{?\w+\}?|%\w+%|\{\w+\}/, /\/(?:etc|var|opt|usr|home|tmp|mnt|Users)/);
/** Matches a path from there that does not end in a file's name. */
const OUTER_FOLDER = new RegExp(String.raw`(?<![\w.])(?:${OUTER_ROOT.source})/(?![\w./-]*\w\.[a-z]+\b(?!/))`);
const OUTER_PATH = new RegExp(String.raw`(?<![\w.])(?:${OUTER_ROOT.source})/[\w./-]*\w`, 'g');

/** A tally says how many paths a part of the text names, and how many of them are here. */
interface Tally {
  named: number;
  found: number;
}

interface Part {
  paths: string[];
  found: number;
}

interface Named {
  /** A list counts only the paths that start a row. */
  lists: Map<string, Part>;
  sections: Map<string, Part>;
  outerPaths: string[];
}

const namedByContext = new WeakMap<Context, Named>();

/** Tells whether it starts a row of a list or table, most of whose rows start with a path that is here. */
export function headsRowAmongReal(span: Span, sentence: Sentence, context: Context): boolean {
  if (!headsItem(span, sentence)) return false;
  const { paths, found } = indexPaths(context).lists.get(listOf(sentence)) ?? NOTHING;
  return isMost(found, paths);
}

/** Returns the folder whose contents the sentence's list or table gives. */
export function listedFolder(sentence: Sentence, bases: string[], context: Context): string | undefined {
  const paths = indexPaths(context).lists.get(listOf(sentence))?.paths.slice(0, MOST_ROWS_TRIED) ?? [];
  const isIn = (base: string, path: string): boolean =>
    resolveFrom([base], path).some((each) => context.checkout.has(each));
  return bases.find((base) => isMost(paths.filter((path) => isIn(base, path)).length, paths));
}

export function othersInSection(path: string, sentence: Sentence, context: Context): Tally {
  const { paths, found } = indexPaths(context).sections.get(sectionOf(sentence)) ?? NOTHING;
  return { named: paths.length - Number(pathsIn(sentence).includes(path)), found };
}

export function othersInSentence(span: Span, sentence: Sentence, checkout: Checkout): Tally {
  const paths = pathsIn(sentence).filter((path) => path !== toPath(span.text));
  return { named: paths.length, found: paths.filter((path) => checkout.hasAnywhere(path)).length };
}

/** Tells whether its paragraph speaks of some other place: a site, the home folder, another repository. */
export function looksOutside(sentence: Sentence): boolean {
  return OTHER_PLACE.test(earlierInItem(sentence) + sentence.text);
}

/** What comes after `~/.config/shop/`, or in a list below it, may well lie in it. */
export function followsOuterFolder(span: Span, { headings, leads, earlier, text, offset }: Sentence): boolean {
  const labels = [headings.at(-1) ?? '', ...leads, earlier, text.slice(0, span.offset - offset)];
  return labels.some((label) => OUTER_FOLDER.test(label));
}

/** A text that gives `~/.shop/config.json` once may call it `config.json` after that. */
export function isPlacedOutside(path: string, context: Context): boolean {
  return kindOf(path) === 'data' && indexPaths(context).outerPaths.some((each) => each.endsWith(`/${path}`));
}

/** The folder that introduces a list stands for all that is in it. */
export function isListedInMissingFolder({ leads }: Sentence, checkout: Checkout): boolean {
  const [, folder] = /`\/?([^`\s]+)\/`[^`]*$/.exec(leads.at(-1) ?? '') ?? [];
  return folder !== undefined && checkout.endingIn(folder.replace(/^\.\//, '')).length === 0;
}

/** Tells whether it follows the pattern of which it is a case, as `user.test.ts` may follow `*.test.ts`. */
export function illustrates(span: Span, sentence: Sentence): boolean {
  return sentence.code.some(({ text, offset }) => {
    const ending = /(?:^|[*>}\]])([._-][\w.-]+)$/.exec(text)?.[1];
    return offset < span.offset && ending !== undefined && span.text.endsWith(ending);
  });
}

/** Tells whether it is the other choice to a path that is here, as in "`.tool.yaml` or `.github/tool.yaml`". */
export function isAlternative(span: Span, sentence: Sentence, checkout: Checkout): boolean {
  const index = sentence.code.indexOf(span);
  const [before, after] = wordsAround(span, sentence);
  const others = [
    /\ufffc,? \(?or $/.test(before) && sentence.code[index - 1],
    /^\ufffc,? \(?or \ufffc/.test(after) && sentence.code[index + 1],
  ];
  return kindOf(span.text) === 'data' && others.some((other) => other && checkout.hasAnywhere(other.text));
}

function isMost(found: number, paths: string[]): boolean {
  return found >= FEWEST_FOUND && found > paths.length / 2;
}

function indexPaths(context: Context): Named {
  return memoized(namedByContext, context, () => collectPaths(context));
}

function collectPaths(context: Context): Named {
  const named: Named = {
    lists: new Map(),
    sections: new Map(),
    outerPaths: context.document.text.match(OUTER_PATH) ?? [],
  };
  const add = (parts: Map<string, Part>, key: string, path: string): void => {
    const part = memoized(parts, key, (): Part => ({ paths: [], found: 0 }));
    part.paths.push(path);
    part.found += Number(context.checkout.hasAnywhere(path));
  };
  for (const sentence of context.document.sentences) {
    const first = earlierInItem(sentence) === '' ? toPath(FIRST_PATH.exec(sentence.text)?.[1] ?? '') : null;
    if (first !== null) add(named.lists, listOf(sentence), first);
    for (const path of pathsIn(sentence)) add(named.sections, sectionOf(sentence), path);
  }
  return named;
}

function pathsIn({ code, links }: Sentence): string[] {
  const plain = [...code, ...links].filter(({ text }) => text.endsWith('/') || kindOf(text) !== 'other');
  return [...new Set(plain.flatMap(({ text }) => toPath(text) ?? []))];
}

function sectionOf({ headings }: Sentence): string {
  return headings.join('\n');
}

function listOf({ headings, leads }: Sentence): string {
  return `${headings.at(-1)}\n${leads.at(-1)}`;
}

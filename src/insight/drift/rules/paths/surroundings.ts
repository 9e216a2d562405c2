// What the text around a missing path shows, in whatever language it is written.
import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import type { Checkout } from '../../repository/checkout.ts';
import type { Context } from '../context.ts';
import { kindOf, toPath } from './shape.ts';

const FIRST_PATH = /^[|*`\s]*([\w-]*[./][\w./-]*)/;
const FEWEST_FOUND = 2;
/** At home, behind a variable, or at the root of the disk. */
const OUTER_ROOT = anyOf(/~/, /\$\{?\w+\}?|%\w+%|\{\w+\}/, /\/(?:etc|var|opt|usr|home|tmp|mnt|Users)/);
/** A path from there that does not end in a file's name. */
const OUTER_FOLDER = new RegExp(String.raw`(?<![\w.])(?:${OUTER_ROOT.source})/(?![\w./-]*\w\.[a-z]+\b(?!/))`);

/** Of the rows of a list that start with a path, how many there are, and how many of their paths are here. */
interface Tally {
  rows: number;
  found: number;
}

const talliesByContext = new WeakMap<Context, Map<string, Tally>>();

/** Whether most rows of its list or table start with a path that is here. */
export function listsWhatIsHere(sentence: Sentence, context: Context): boolean {
  const tallies = talliesByContext.get(context) ?? tallyLists(context);
  talliesByContext.set(context, tallies);
  const tally = tallies.get(listOf(sentence));
  return tally !== undefined && tally.found >= FEWEST_FOUND && tally.found > tally.rows / 2;
}

/** Whether its sentence has other paths, and all of them are here. */
export function standsAmongWhatIsHere(span: Span, { code }: Sentence, checkout: Checkout): boolean {
  const others = code.filter(({ text }) => text !== span.text && (text.endsWith('/') || kindOf(text) !== 'other'));
  const paths = others.flatMap(({ text }) => toPath(text) ?? []);
  return paths.length >= FEWEST_FOUND && paths.every((path) => checkout.endingIn(path).length > 0);
}

/** What comes after `~/.config/shop/`, or in a list below it, may well lie in it. */
export function followsOuterFolder(span: Span, { headings, leads, earlier, text, offset }: Sentence): boolean {
  const labels = [headings.at(-1) ?? '', ...leads, earlier, text.slice(0, span.offset - offset)];
  return labels.some((label) => OUTER_FOLDER.test(label));
}

/** The folder that introduces a list stands for all that is in it. */
export function isListedInMissingFolder({ leads }: Sentence, checkout: Checkout): boolean {
  const [, folder] = /`\/?([^`\s]+)\/`[^`]*$/.exec(leads.at(-1) ?? '') ?? [];
  return folder !== undefined && checkout.endingIn(folder.replace(/^\.\//, '')).length === 0;
}

/** Whether it follows the pattern of which it is a case, as `user.test.ts` may follow `*.test.ts`. */
export function illustrates(span: Span, sentence: Sentence): boolean {
  return sentence.code.some(({ text, offset }) => {
    const ending = /(?:^|[*>}\]])([._-][\w.-]+)$/.exec(text)?.[1];
    return offset < span.offset && ending !== undefined && span.text.endsWith(ending);
  });
}

function tallyLists({ document, checkout }: Context): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const row of document.sentences.filter(({ text, earlier }) => earlier === '' || text.startsWith('|'))) {
    const path = toPath(FIRST_PATH.exec(row.text)?.[1] ?? '');
    if (path === null) continue;
    const { rows, found } = tallies.get(listOf(row)) ?? { rows: 0, found: 0 };
    tallies.set(listOf(row), { rows: rows + 1, found: found + Number(checkout.endingIn(path).length > 0) });
  }
  return tallies;
}

function listOf({ headings, leads }: Sentence): string {
  return `${headings.at(-1)}\n${leads.at(-1)}`;
}

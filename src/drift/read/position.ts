// These functions tell where a mention stands: in its sentence, and under which headings.
import { memoized } from '../../core/lists.ts';
import { BLANK, type Sentence, type Setting, type Span } from './markdown.ts';

/** Such a mark sets a description off from the thing described, as in "`a.ts`: retries what was dropped". */
export const DESCRIPTION = /^[\s*\ufffc]*(?:[:：|#—–←]|- |\/\/)/;
const CELL_START = /\|[\s*,\ufffc]*$/;
const CELL_END = /^[\s*,\ufffc]*\|/;
/** Such words make a mention the point of its sentence, however long that is. */
const POINTED_AT =
  /\b(?:(?:is|are|lives?|kept|defined|configured|documented) (?:in|at|under)|see|read|done with)[\s*]*$/i;
const PLACED = /(?:\b(?:in|at|under|from|via|by|through)(?: the)?|[:：])[\s*]*$/i;
/** What points at the first file of a list points at the rest. */
const EARLIER_ITEMS = /(?<= )(?:(?:\ufffc+|[\w/-]+\.\w+)(?:,? and|,) ){1,6}$/;
/** Chinese and Japanese have no spaces, and about two characters to a word. */
const SPOKEN_WORD = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]{1,2}|\p{L}+/gu;
const LONGEST_LABEL = 3;
const LONGEST_BRIEF_CLAIM = 7;
const LONGEST_PLAIN_CLAIM = 13;
const LONGEST_STATEMENT = 35;

const labelsBySetting = new WeakMap<Setting, string[]>();

export function wordsAround(mention: Span, { prose, offset }: Sentence): [before: string, after: string] {
  const start = mention.offset - offset;
  // The last blank is the mention's own backtick.
  const end = prose[start - 1] === BLANK ? start - 1 : start;
  return [prose.slice(0, end), prose.slice(start + mention.text.length)];
}

/** Tells whether a heading above a piece of text, or the sentence that introduces it, matches. */
export function isUnder(pattern: RegExp, setting: Setting): boolean {
  return listLabels(setting).some((label) => pattern.test(label));
}

/**
 * Tells whether a mention is made in passing, deep in a long sentence. Such sentences explain how something works, and
 * name the files of other programs and projects as readily as this one's.
 */
export function isAside(mention: Span, sentence: Sentence): boolean {
  const [before, after] = wordsAround(mention, sentence);
  return (
    !isPointedAt(mention, sentence) &&
    countWords(before) > LONGEST_LABEL &&
    countWords(before) + countWords(after) > LONGEST_PLAIN_CLAIM
  );
}

/** Tells whether it is set off as code, or is all that is in bold. */
export function isMarked(mention: Span, sentence: Sentence): boolean {
  const [before, after] = wordsAround(mention, sentence);
  return (
    sentence.prose[mention.offset - sentence.offset] === BLANK || (before.endsWith('**') && after.startsWith('**'))
  );
}

/** Tells whether the sentence says little else, as in "Edit `site.yaml` to change the port". */
export function isBrief({ prose }: Sentence): boolean {
  return countWords(prose) <= LONGEST_BRIEF_CLAIM;
}

/** Tells whether the sentence runs on so long that it must be telling a story. */
export function isEssay({ prose }: Sentence): boolean {
  return countWords(prose) > LONGEST_STATEMENT;
}

export function isPointedAt(mention: Span, sentence: Sentence): boolean {
  return POINTED_AT.test(wordsAround(mention, sentence)[0].replace(EARLIER_ITEMS, ''));
}

/** Tells whether it is given as a place, as in "the limits in `limits.ts`" or "the limits (`limits.ts`)". */
export function isGivenAsPlace(mention: Span, sentence: Sentence): boolean {
  const [before, after] = wordsAround(mention, sentence);
  return PLACED.test(before) || (/[(（]$/.test(before) && /^\ufffc?[)）]/.test(after));
}

/** Returns the head of its column, if it stands in a table. */
export function columnOf(mention: Span, sentence: Sentence): string {
  const header = sentence.leads.at(-1) ?? '';
  if (!header.startsWith('|')) return '';
  const row = (sentence.earlier + wordsAround(mention, sentence)[0]).split('\n').at(-1) ?? '';
  return header.split('|')[row.split('|').length - 1] ?? '';
}

/** Tells whether it is the first thing in a bullet, a heading or a row. */
export function headsItem(mention: Span, sentence: Sentence): boolean {
  return /^[#|*\s]*$/.test(earlierInItem(sentence) + wordsAround(mention, sentence)[0]);
}

/** Tells whether a row lists it: as its first thing, with a description set off, or as all that a cell holds. */
export function isEntry(mention: Span, sentence: Sentence): boolean {
  const [before, after] = wordsAround(mention, sentence);
  return (headsItem(mention, sentence) && DESCRIPTION.test(after)) || (CELL_START.test(before) && CELL_END.test(after));
}

/** Returns the earlier sentences of its paragraph or, in a table, of its row. */
export function earlierInItem({ earlier, text }: Sentence): string {
  if (text.startsWith('|')) return '';
  return earlier.slice(earlier.lastIndexOf('\n|') + 1);
}

function countWords(text: string): number {
  return text.match(SPOKEN_WORD)?.length ?? 0;
}

function listLabels(setting: Setting): string[] {
  return memoized(labelsBySetting, setting, () => {
    // The title names the project, and says nothing of any one section.
    const sections = setting.headings.filter((heading, index) => index > 0 || !heading.startsWith('# '));
    return [...sections, ...setting.leads.map(lastSentence)].map((label) => label.replace(/`[^`]*`/g, ''));
  });
}

function lastSentence(text: string): string {
  return text.split(/(?<!e\.g)[.!?]\s+(?=\S)/).at(-1) ?? '';
}

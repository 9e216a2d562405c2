import { stemmer } from 'stemmer';

/** Scripts whose words are not set apart by spaces, or take their particles without one. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, 'u');
const WORD = new RegExp(String.raw`[${UNSPACED}]{1,200}|[[\p{L}\p{M}\p{N}_\-]--[${UNSPACED}]]{1,200}`, 'gv');
/** The parts of `parseHTTPHeader2` are `parse`, `HTTP`, `Header` and `2`, and `URLs` is one. */
const PART = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;
const ACCENTS = /[\u0300-\u036f]/g;
const LATIN = /^[a-z\d]+$/;
/** Other alphabets get no stemmer. Their endings are cut off by length. */
const STEM_LENGTH = 5;
const CYRILLIC_ENDING = /(?<=...)[аеиоуыьэюя]+$/;

/** Code repeats its identifiers, so most lookups are hits. */
const known = new Map<string, string[]>();
const MOST_KNOWN = 50_000;

/** Words and identifiers, as written. */
export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/**
 * What a word is searched by, whatever its case style, accents or ending: its parts, each two neighbours joined, and
 * the whole. Text without spaces is searched by each two neighbouring characters.
 */
export function termsOf(word: string): string[] {
  let terms = known.get(word);
  if (terms) return terms;
  terms = isUnspaced(word) ? characterPairs(word) : identifierTerms(word);
  if (known.size >= MOST_KNOWN) known.clear();
  known.set(word, terms);
  return terms;
}

export function termsIn(text: string): string[] {
  // Indexing spends most of its time here, and `flatMap` is several times slower.
  const terms: string[] = [];
  for (const word of wordsOf(text)) for (const term of termsOf(word)) terms.push(term);
  return terms;
}

export function isUnspaced(word: string): boolean {
  return UNSPACED_START.test(word);
}

/** In lower case and without accents. */
export function partsOf(word: string): string[] {
  const bare = word.normalize('NFKD').replace(ACCENTS, '');
  return (bare.match(PART) ?? []).map((part) => part.toLowerCase());
}

/** The term for several parts written as one identifier. */
export function joined(parts: readonly string[]): string {
  const whole = parts.join('');
  return LATIN.test(whole)
    ? stemmer(whole)
    : parts.map((part) => part.slice(0, STEM_LENGTH).replace(CYRILLIC_ENDING, '')).join('');
}

function identifierTerms(word: string): string[] {
  const parts = partsOf(word);
  const singles = parts.filter((part) => part.length > 1).map((part) => joined([part]));
  const pairs = parts.slice(1).map((_, index) => joined(parts.slice(index, index + 2)));
  return parts.length > 2 ? [...singles, ...pairs, joined(parts)] : [...singles, ...pairs];
}

function characterPairs(run: string): string[] {
  const characters = [...run.normalize('NFKC')];
  if (characters.length === 1) return characters;
  return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
}

import { stemmer } from 'stemmer';
import type { ContextRequest } from './request.ts';

/** These are scripts whose words are not set apart by spaces, or take their particles without one. */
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

function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/**
 * Returns what a word is searched by, whatever its case style, accents or ending: its parts, each two neighbours
 * joined, and the whole. Text without spaces is searched by each two neighbouring characters.
 */
function termsOf(word: string): string[] {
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

function isUnspaced(word: string): boolean {
  return UNSPACED_START.test(word);
}

/** The parts are in lower case and without accents. */
export function partsOf(word: string): string[] {
  const bare = word.normalize('NFKD').replace(ACCENTS, '');
  return (bare.match(PART) ?? []).map((part) => part.toLowerCase());
}

/** Returns the term for several parts written as one identifier. */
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

export interface QueryTerm {
  term: string;
  /** A reason shows these words, from which the term came. */
  shown: string;
  weight: number;
}

export type TermWeights = ReadonlyMap<string, number>;

const STOP_WORDS = new Set(
  `a about also an and any are as at be been but by can could do does for from had has have how i if in into is it its
  may must no not of on only or our should so some such than that the their them then there these they this to too was
  we were what when where which while who will with would you your`.split(/\s+/),
);
const NOTE_WEIGHT = 0.5;
const PAIR_WEIGHT = 0.7;
const LONGEST_TEXT = 20_000;
const MOST_TERMS = 300;

/** Returns what to search for, from the behaviour and, with less weight, the notes. */
export function queryOf({ behavior, notes }: Pick<ContextRequest, 'behavior' | 'notes'>): QueryTerm[] {
  const terms = new Map<string, QueryTerm>();
  for (const entry of [...termsFrom(behavior, 1), ...termsFrom(notes.join('\n'), NOTE_WEIGHT)]) {
    if (entry.weight > (terms.get(entry.term)?.weight ?? 0)) terms.set(entry.term, entry);
  }
  return [...terms.values()].sort((a, b) => b.weight - a.weight).slice(0, MOST_TERMS);
}

export function weightsOf(query: readonly QueryTerm[]): TermWeights {
  return new Map(query.map(({ term, weight }) => [term, weight]));
}

function* termsFrom(text: string, weight: number): Generator<QueryTerm> {
  let previous: string[] = [];
  for (const word of wordsOf(text.slice(0, LONGEST_TEXT))) {
    if (isUnspaced(word)) {
      for (const term of termsOf(word)) yield { term, shown: term, weight };
      previous = [];
      continue;
    }
    const split = partsOf(word);
    // A plain word keeps its accents, to be shown as it was written.
    const parts = split.length === 1 ? [word.toLowerCase()] : split;
    if (!STOP_WORDS.has(word.toLowerCase())) {
      for (const term of termsOf(word)) {
        if (STOP_WORDS.has(term)) continue;
        yield { term, shown: parts.find((part) => termsOf(part)[0] === term) ?? word, weight };
      }
    }
    // "rate limit" should find `rateLimit` ahead of a file that has the two words apart.
    const pair = [...previous.slice(-1), ...parts.slice(0, 1)];
    if (pair.length === 2 && !pair.some((part) => STOP_WORDS.has(part))) {
      yield { term: joined(pair.flatMap(partsOf)), shown: pair.join(' '), weight: weight * PAIR_WEIGHT };
    }
    previous = parts;
  }
}

import type { ContextRequest } from './request.ts';
import { isUnspaced, joined, partsOf, termsOf, wordsOf } from './words.ts';

export interface QueryTerm {
  term: string;
  /** The words that it came from, for reasons. */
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

/** What to search for, from the behaviour and, with less weight, the notes. */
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

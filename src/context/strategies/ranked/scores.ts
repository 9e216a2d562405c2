import { sumOf } from '../../../core/lists.ts';
import { withoutExtension } from '../../../files/path-kinds.ts';
import type { QueryTerm } from '../terms.ts';
import type { Field, IndexedFile, Lookup } from './corpus.ts';

/** A file's score has the same position as the file has in the corpus. */
export type Scores = Float64Array;

export function scoresOf(corpus: readonly IndexedFile[], score: (file: IndexedFile) => number): Scores {
  return new Float64Array(corpus.map(score));
}

export function addTo(scores: Scores, position: number, amount: number): void {
  scores[position] = (scores[position] ?? 0) + amount;
}

/** Scales the best to 1, unless it is below `floor`: a poor best match should not count as a good one. */
export function normalized(scores: Scores, floor = Number.MIN_VALUE): Scores {
  const best = scores.reduce((most, score) => Math.max(most, score), floor);
  return scores.map((score) => score / best);
}

/** Returns 1 for a file that is the only one chosen, and less the more there are. */
export function shared(corpus: readonly IndexedFile[], isChosen: (file: IndexedFile) => boolean): Scores {
  const scores = scoresOf(corpus, (file) => Number(isChosen(file)));
  const chosen = scores.reduce((sum, score) => sum + score, 0);
  return normalized(scores, Math.sqrt(Math.max(1, chosen)));
}

/** Returns BM25's inverse document frequency. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

type WordSignal = 'text' | 'coverage' | 'symbol' | 'name' | 'shortName' | 'title' | 'folder';

/** These are BM25's k1 and b: how much repeats count, and how much a file's length is held against it. */
interface Shape {
  repeats: number;
  length: number;
}

const TEXT: Shape = { repeats: 1.5, length: 0.6 };
const SYMBOLS: Shape = { repeats: 1, length: 0.3 };
const PRESENCE: Shape = { repeats: 0, length: 0 };
/** This is the rarity of a word that is in one path of twenty. */
const GOOD_PATH_MATCH = 3;
const SHORTEST_ABBREVIATION = 3;
const LONGEST_ABBREVIATION = 8;

const LONGEST_TEXT = 200_000;
/** The second pattern finds a path in text that has no spaces around it. */
const PATH_PATTERNS = [/[\p{L}\p{M}\p{N}_./@+-]+/gu, /[\w./-]+/g];

export function wordSignals(
  corpus: readonly IndexedFile[],
  find: Lookup,
  query: readonly QueryTerm[],
): Record<WordSignal, Scores> {
  const match = (field: Field, shape: Shape, terms = query): Scores => bm25(corpus, find, field, terms, shape);
  return {
    text: normalized(match('text', TEXT)),
    coverage: normalized(match('text', PRESENCE)),
    symbol: normalized(match('symbol', SYMBOLS)),
    name: normalized(match('name', PRESENCE), GOOD_PATH_MATCH),
    shortName: normalized(match('name', PRESENCE, abbreviationsOf(query)), GOOD_PATH_MATCH),
    title: normalized(match('title', PRESENCE), GOOD_PATH_MATCH),
    folder: normalized(match('folder', PRESENCE), GOOD_PATH_MATCH),
  };
}

/** Lets "authentication" find `auth.ts`. */
export function abbreviationsOf(query: readonly QueryTerm[]): QueryTerm[] {
  const taken = new Set(query.map(({ term }) => term));
  const abbreviations: QueryTerm[] = [];
  for (const { term, shown, weight } of query) {
    for (let length = SHORTEST_ABBREVIATION; length < term.length && length <= LONGEST_ABBREVIATION; length++) {
      const start = term.slice(0, length);
      if (!taken.has(start)) abbreviations.push({ term: start, shown, weight });
      taken.add(start);
    }
  }
  return abbreviations;
}

/** Returns the files whose path, or its end, stands in the text. */
export function namedIn(corpus: readonly IndexedFile[], text: string): Scores {
  const start = text.slice(0, LONGEST_TEXT).toLowerCase();
  const words = PATH_PATTERNS.flatMap((pattern) => start.match(pattern) ?? []);
  const paths = words.map((word) => word.replace(/^(\.{0,2}\/)+|\.$/g, '')).filter((word) => /[./]/.test(word));
  const names = new Set(paths);
  return shared(corpus, ({ path }) => names.size > 0 && endingsOf(path).some((ending) => names.has(ending)));
}

function endingsOf(path: string): string[] {
  const endings: string[] = [];
  let start = 0;
  do {
    const ending = path.slice(start).toLowerCase();
    endings.push(ending);
    if (ending.includes('/')) endings.push(withoutExtension(ending));
    start = path.indexOf('/', start) + 1;
  } while (start > 0);
  return endings;
}

export function bm25(
  corpus: readonly IndexedFile[],
  find: Lookup,
  field: Field,
  terms: readonly Pick<QueryTerm, 'term' | 'weight'>[],
  { repeats, length }: Shape,
): Scores {
  const scores = new Float64Array(corpus.length);
  const averageSize = sumOf(corpus, ({ entries }) => entries.length) / corpus.length;
  for (const { term, weight } of terms) {
    const postings = find(field, term);
    const worth = weight * rarity(postings.length, corpus.length);
    for (const { position, count } of postings) {
      const size = (corpus[position]?.entries.length ?? 0) / averageSize;
      addTo(scores, position, (worth * count * (repeats + 1)) / (count + repeats * (1 - length + length * size)));
    }
  }
  return scores;
}

import type { IndexedFile } from './corpus.ts';

/** One number for each file of the corpus, by position. */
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

/** 1 for a file that is the only one chosen, and less the more there are. */
export function shared(corpus: readonly IndexedFile[], isChosen: (file: IndexedFile) => boolean): Scores {
  const scores = scoresOf(corpus, (file) => Number(isChosen(file)));
  const chosen = scores.reduce((sum, score) => sum + score, 0);
  return normalized(scores, Math.sqrt(Math.max(1, chosen)));
}

/** BM25's inverse document frequency. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

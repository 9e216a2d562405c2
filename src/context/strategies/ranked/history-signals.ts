import { sumOf, tally } from '../../../core/lists.ts';
import type { QueryTerm } from '../query.ts';
import type { IndexedFile } from './corpus.ts';
import type { PastCommit } from './history.ts';
import { normalized, rarity, type Scores, scoresOf } from './scores.ts';

type HistorySignal = 'similarCommits' | 'justChanged' | 'latelyChanged' | 'changedWithVerifier';

/** Ages are counted in commits. */
const JUST_NOW = 3;
export const LATELY = 20;
const SIMILARITY_HALF_AGE = 30;
const COMPANY_HALF_AGE = 200;
const USUAL_SUBJECT_TERMS = 10;

/** What past commits say about each file. */
export function historySignals(
  corpus: readonly IndexedFile[],
  history: readonly PastCommit[],
  similarities: readonly number[],
  verifierPaths: ReadonlySet<string>,
): Record<HistorySignal, Scores> {
  const credit = (worthOf: (age: number, commit: PastCommit) => number): Scores => {
    const sums = new Map<string, number>();
    history.forEach((commit, age) => {
      const worth = worthOf(age, commit) / Math.sqrt(commit.paths.length);
      for (const path of commit.paths) sums.set(path, (sums.get(path) ?? 0) + worth);
    });
    return scoresOf(corpus, ({ path }) => sums.get(path) ?? 0);
  };
  const similar = credit((age) => (similarities[age] ?? 0) ** 2 / (1 + age / SIMILARITY_HALF_AGE));
  const just = credit((age) => (age < LATELY ? Math.exp(-age / JUST_NOW) : 0));
  const company = credit((age, { paths }) =>
    paths.some((path) => verifierPaths.has(path)) ? 1 / (1 + age / COMPANY_HALF_AGE) : 0,
  );
  return {
    similarCommits: normalized(similar).map(Math.sqrt),
    // Changelogs and manifests change all the time, whatever the work is about.
    justChanged: just.map((score, position) => (corpus[position]?.kind === 'source' ? Math.log1p(score) : 0)),
    latelyChanged: credit((age) => Math.exp(-age / LATELY)).map(Math.log1p),
    changedWithVerifier: normalized(company, 1),
  };
}

/** How much each commit's subject is like the query. */
export function similaritiesOf(history: readonly PastCommit[], query: readonly QueryTerm[]): number[] {
  const holders = tally(history.flatMap(({ terms }) => terms));
  const worths = new Map(
    query.map(({ term, weight }) => [term, weight * rarity(holders.get(term) ?? 0, history.length)]),
  );
  return history.map(({ terms }) => {
    const worth = sumOf(terms, (term) => worths.get(term) ?? 0);
    return worth / (1 + terms.length / USUAL_SUBJECT_TERMS);
  });
}

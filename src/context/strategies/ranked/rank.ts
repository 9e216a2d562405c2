import type { FileKind } from '../../../files/path-kinds.ts';
import type { TreeFile } from '../files/blobs.ts';
import { type QueryTerm, queryOf } from '../query.ts';
import type { ContextRequest } from '../request.ts';
import { loadCorpus, search } from './corpus.ts';
import { loadHistory, type PastCommit } from './history.ts';
import { historySignals, similaritiesOf } from './history-signals.ts';
import { addTo, rarity, scoresOf } from './scores.ts';
import { verifierSignals } from './verifier-signals.ts';
import { abbreviationsOf, namedIn, wordSignals } from './word-signals.ts';

/**
 * A file's score is the weighted sum of its signals. The weights are a softmax regression's, rounded, on the tuning
 * repositories in docs/context.md. `named`, `imported` and `namedByVerifier` are set higher, so that a file which the
 * user points at comes first.
 */
const WEIGHTS = {
  named: 5,
  text: 2.5,
  coverage: 1.4,
  symbol: 0.5,
  name: 1,
  shortName: 0.9,
  title: 0.7,
  folder: 1.4,
  similarCommits: 2,
  justChanged: 0.8,
  latelyChanged: 0.25,
  changedWithVerifier: 1.1,
  imported: 4,
  namedByVerifier: 2.5,
  verifierTitle: 1.5,
  verifierSymbols: 0.6,
  verifierFolder: 0.8,
};
const KIND_WEIGHTS: Record<FileKind, number> = { source: 0, test: -1.6, example: -2.2, other: -2.5, prose: -3.1 };

type Signal = keyof typeof WEIGHTS;
const SIGNALS = Object.keys(WEIGHTS) as Signal[];
/** These order files, but are no ground for listing one. */
const TIE_BREAKERS: Signal[] = ['latelyChanged', 'verifierSymbols', 'verifierFolder'];

export interface RankedFile extends TreeFile {
  has(signal: Signal): boolean;
}

export interface Ranking {
  /** Best first. */
  files: RankedFile[];
  /** The weights take each term's rarity into account, and the heaviest is first. */
  query: QueryTerm[];
  history: PastCommit[];
  /** How much each commit of `history` is like the query. */
  similarities: number[];
}

/** The files most likely to need changing. The verifier's own files are pinned, so they are not among them. */
export async function rank(request: ContextRequest, most: number): Promise<Ranking> {
  const [corpus, history] = await Promise.all([loadCorpus(request), loadHistory(request)]);
  const query = queryOf(request);
  const terms = query.map(({ term }) => term);
  const name = [...terms, ...abbreviationsOf(query).map(({ term }) => term)];
  const find = search(corpus, { text: terms, symbol: terms, title: terms, folder: terms, name });
  const similarities = similaritiesOf(history, query);
  const verifierPaths = new Set(request.verifierFiles.map(({ path }) => path));
  const signals = {
    named: namedIn(corpus, [request.behavior, ...request.notes].join('\n')),
    ...wordSignals(corpus, find, query),
    ...historySignals(corpus, history, similarities, verifierPaths),
    ...verifierSignals(corpus, request),
  };

  const totals = scoresOf(corpus, ({ kind }) => KIND_WEIGHTS[kind]);
  for (const signal of SIGNALS) {
    signals[signal].forEach((score, position) => {
      addTo(totals, position, WEIGHTS[signal] * score);
    });
  }
  const grounds = SIGNALS.filter((signal) => !TIE_BREAKERS.includes(signal)).map((signal) => signals[signal]);
  const files = corpus
    .map((file, position) => ({ file, position, total: totals[position] ?? 0 }))
    .filter(({ file }) => !verifierPaths.has(file.path))
    .filter(({ position }) => grounds.some((scores) => scores[position]))
    .sort((a, b) => b.total - a.total)
    .slice(0, most)
    .map(({ file: { path, blob }, position }) => ({
      path,
      blob,
      has: (signal: Signal) => Boolean(signals[signal][position]),
    }));
  const weighted = query
    .map((entry) => ({ ...entry, weight: entry.weight * rarity(find('text', entry.term).length, corpus.length) }))
    .sort((a, b) => b.weight - a.weight);
  return { files, query: weighted, history, similarities };
}

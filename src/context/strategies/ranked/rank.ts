import { posix } from 'node:path';
import { sumOf } from '../../../core/lists.ts';
import { listed, oneLine, shortCommit } from '../../../core/text.ts';
import { type FileKind, kindOf, withoutExtension } from '../../../files/path-kinds.ts';
import { readAllowed, type TextFile, type TreeFile } from '../files.ts';
import { pack } from '../pack.ts';
import type { ChosenContext, ContextRequest } from '../request.ts';
import { symbolsOf } from '../symbols.ts';
import { type QueryTerm, queryOf, termsIn, weightsOf } from '../terms.ts';
import { loadCorpus, search } from './corpus.ts';
import { historySignals, LATELY, loadHistory, type PastCommit, similaritiesOf } from './history.ts';
import { abbreviationsOf, addTo, namedIn, rarity, scoresOf, wordSignals } from './scores.ts';
import { verifierSignals } from './verifier.ts';

const TOKENS_A_FILE = 500;
const FEWEST_FILES = 5;
const MOST_FILES = 200;
/** Below this, five headings would leave no room for any code. */
const FEWEST_TOKENS_A_FILE = 100;

/** Shows the files most likely to need changing, each with its reason. */
export async function rankedContext(request: ContextRequest): Promise<ChosenContext> {
  const budget = request.settings.tokens;
  const fewest = Math.min(FEWEST_FILES, Math.ceil(budget / FEWEST_TOKENS_A_FILE));
  const ranking = await rank(request, Math.min(MOST_FILES, Math.max(fewest, budget / TOKENS_A_FILE)));
  const choices = (await readAllowed(request.git, ranking.files))
    .map((file) => ({ ...file, reason: reasonFor(file, ranking) }))
    .filter(({ reason }) => reason !== '');
  return pack(choices, ranking.query, budget);
}

/**
 * A file's score is the weighted sum of its signals. The weights are a softmax regression's, rounded, on the tuning
 * repositories in docs/figures.md. `named`, `imported` and `namedByVerifier` are set higher, so that a file which the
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

interface RankedFile extends TreeFile {
  has(signal: Signal): boolean;
}

interface Ranking {
  /** The best file comes first. */
  files: RankedFile[];
  /** The weights take each term's rarity into account, and the heaviest is first. */
  query: QueryTerm[];
  history: PastCommit[];
  /** Each number says how much that commit of `history` is like the query. */
  similarities: number[];
}

/** Returns the files most likely to need changing. The verifier's own files are pinned, so they are not among them. */
async function rank(request: ContextRequest, most: number): Promise<Ranking> {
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

const MOST_CLAUSES = 3;
const MOST_WORDS = 3;
const MOST_SYMBOLS = 2;
const LONGEST_WORD = 40;

/** Returns why the file is listed, from its real text and history. It returns nothing if nothing bears its rank out. */
function reasonFor(file: RankedFile & TextFile, ranking: Ranking): string {
  const { query } = ranking;
  const inPath = wordsFound(file.path, query);
  const abbreviated = wordsFound(posix.basename(withoutExtension(file.path)), abbreviationsOf(query));
  const symbols = matchingSymbols(file, query);
  const inText = wordsFound(file.text, query);
  const clauses = [
    file.has('named') && 'the feature names it',
    file.has('imported') && 'the verifier imports it',
    file.has('namedByVerifier') && 'the verifier names it',
    inPath && `its path has ${inPath}`,
    symbols && `${kindOf(file.path) === 'prose' ? 'has the heading' : 'defines'} ${symbols}`,
    inText && inText !== inPath && `mentions ${inText}`,
    similarCommit(file.path, ranking),
    file.has('verifierTitle') && "named like the verifier's file",
    file.has('changedWithVerifier') && "has changed together with the verifier's file",
    !inPath && abbreviated && `its name starts like ${abbreviated}`,
    file.has('justChanged') && `changed within the last ${LATELY} commits`,
  ];
  return clauses.filter(Boolean).slice(0, MOST_CLAUSES).join('; ');
}

function wordsFound(text: string, query: readonly QueryTerm[]): string {
  return quoted(new Set(termsIn(text)), query);
}

/** Returns the query's words for these terms, the most telling first, without those that another one holds. */
function quoted(terms: ReadonlySet<string>, query: readonly QueryTerm[]): string {
  const words = [...new Set(query.filter(({ term }) => terms.has(term)).map(({ shown }) => shown.toLowerCase()))];
  return words
    .filter((word) => !words.some((other) => other !== word && other.includes(word)))
    .slice(0, MOST_WORDS)
    .map((word) => `"${oneLine(word, LONGEST_WORD)}"`)
    .join(', ');
}

function matchingSymbols(file: TextFile, query: readonly QueryTerm[]): string {
  const weights = weightsOf(query);
  const names = symbolsOf(file)
    .map((name) => ({ name, score: sumOf(termsIn(name), (term) => weights.get(term) ?? 0) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ name }) => oneLine(name, LONGEST_WORD));
  return listed(names.slice(0, MOST_SYMBOLS));
}

function similarCommit(path: string, { history, similarities, query }: Ranking): string {
  const [best] = history
    .map((commit, age) => ({ commit, similarity: similarities[age] ?? 0 }))
    .filter(({ commit, similarity }) => similarity > 0 && commit.paths.includes(path))
    .sort((a, b) => b.similarity - a.similarity);
  if (!best) return '';
  return `changed by ${shortCommit(best.commit.id)}, a commit about ${quoted(new Set(best.commit.terms), query)}`;
}

import { posix } from 'node:path';
import { sumOf } from '../../../core/lists.ts';
import { listed, oneLine, shortCommit } from '../../../core/text.ts';
import { kindOf, withoutExtension } from '../../../files/path-kinds.ts';
import type { TextFile } from '../files/blobs.ts';
import { symbolsOf } from '../files/symbols.ts';
import { type QueryTerm, weightsOf } from '../query.ts';
import { termsIn } from '../words.ts';
import { LATELY } from './history-signals.ts';
import type { RankedFile, Ranking } from './rank.ts';
import { abbreviationsOf } from './word-signals.ts';

const MOST_CLAUSES = 3;
const MOST_WORDS = 3;
const MOST_SYMBOLS = 2;
const LONGEST_WORD = 40;

/** Why the file is listed, from its real text and history. Empty if nothing bears its rank out. */
export function reasonFor(file: RankedFile & TextFile, ranking: Ranking): string {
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

/** The query's words for these terms, the most telling first, without those that another one holds. */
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

import { folderOf } from '../../../files/path-kinds.ts';
import type { ContextRequest } from '../request.ts';
import { termsIn } from '../words.ts';
import { type IndexedFile, search, titleOf } from './corpus.ts';
import { importedBy } from './imports.ts';
import { normalized, type Scores, scoresOf, shared } from './scores.ts';
import { bm25, namedIn } from './word-signals.ts';

type VerifierSignal = 'imported' | 'namedByVerifier' | 'verifierTitle' | 'verifierSymbols' | 'verifierFolder';

const MOST_TERMS = 1500;
const SYMBOLS = { repeats: 0.5, length: 0.75 };

/** What the verification command and its visible files say about each file. */
export function verifierSignals(
  corpus: readonly IndexedFile[],
  { verification, verifierFiles }: ContextRequest,
): Record<VerifierSignal, Scores> {
  const text = verifierFiles.map((file) => file.text).join('\n');
  const symbol = [...new Set(termsIn(text))].slice(0, MOST_TERMS);
  const title = verifierFiles.map(({ path }) => titleOf(path)).filter(Boolean);
  const find = search(verifierFiles.length > 0 ? corpus : [], { symbol, title });
  const namesakes = new Set(title.flatMap((term) => find('title', term)).map(({ position }) => corpus[position]));
  const imported = importedBy(verifierFiles, corpus);
  const folders = new Set(verifierFiles.map(({ path }) => folderOf(path)));
  const terms = symbol.map((term) => ({ term, weight: 1 }));
  const named = namedIn(corpus, `${verification ?? ''}\n${text}`);
  return {
    imported: shared(corpus, ({ path }) => imported.has(path)),
    // An import names its file too, and should count once.
    namedByVerifier: named.map((score, position) => (imported.has(corpus[position]?.path ?? '') ? 0 : score)),
    verifierTitle: scoresOf(corpus, (file) => Number(namesakes.has(file))),
    verifierSymbols: normalized(bm25(corpus, find, 'symbol', terms, SYMBOLS)),
    verifierFolder: scoresOf(corpus, ({ path }) => Number(folders.has(folderOf(path)))),
  };
}

import { join, posix } from 'node:path';
import { tally } from '../../../core/lists.ts';
import { type FileKind, folderOf, kindOf, withoutExtension } from '../../../files/path-kinds.ts';
import { listAllowed, readBlobs, type TextFile, type TreeFile } from '../files.ts';
import type { ContextRequest } from '../request.ts';
import { isExcludedText } from '../screen.ts';
import { symbolsOf } from '../symbols.ts';
import { joined, partsOf, termsIn } from '../terms.ts';
import { loadOrCompute } from './cache.ts';

/** A field says where in a file a term stands. `title` is the whole of its name, as one term. */
const FIELDS = ['text', 'symbol', 'name', 'title', 'folder'] as const;
export type Field = (typeof FIELDS)[number];

export interface IndexedFile extends TreeFile {
  kind: FileKind;
  /** There is one number for each distinct term: a hash of the field and the term, then how often it occurs. */
  entries: Uint32Array;
}

/** `Posting` is a file that holds a term, by its position in the corpus. */
interface Posting {
  position: number;
  count: number;
}

export type Lookup = (field: Field, term: string) => Posting[];

const COUNT_BITS = 4;
const COUNT_MASK = 2 ** COUNT_BITS - 1;
/** Counts are kept as powers of the square root of two. */
const COUNTS = Array.from({ length: COUNT_MASK + 1 }, (_, power) => Math.SQRT2 ** power);
const FILTER_MASK = 2 ** 16 - 1;
/** The start of a data file or a long document says what it is about. */
const INDEXED_DATA_LENGTH = 64 * 1024;
/** These names say nothing, so such a file goes by its folder's. */
const GENERIC_NAMES = new Set(['index', 'mod', '__init__', 'lib', 'main', 'page', 'route']);

/** Returns the commit's allowed files with their terms. Only files that changed since the last call are read. */
export async function loadCorpus(request: ContextRequest): Promise<IndexedFile[]> {
  const files = await listAllowed(request);
  const values = await loadOrCompute(join(request.cacheDir, 'terms'), files.map(keyOf), async (missing) => {
    const changed = files.filter((file) => missing.has(keyOf(file)));
    const computed = new Map<string, Buffer>();
    for await (const file of readBlobs(request.git, changed)) {
      if (!isExcludedText(file.path, file.text)) computed.set(keyOf(file), Buffer.from(entriesOf(file).buffer));
    }
    return computed;
  });
  const corpus: IndexedFile[] = [];
  files.forEach(({ path, blob }, index) => {
    const value = values[index];
    if (!value?.length) return;
    const entries = new Uint32Array(value.buffer, value.byteOffset, value.length / Uint32Array.BYTES_PER_ELEMENT);
    corpus.push({ path, blob, kind: kindOf(path), entries });
  });
  return corpus;
}

/** Finds all the terms in one pass, so that a long query costs little more than a short one. */
export function search(corpus: readonly IndexedFile[], wanted: Partial<Record<Field, readonly string[]>>): Lookup {
  const found = new Map<number, Posting[]>();
  // An array lookup turns nearly every entry away, many times faster than the map would.
  const filter = new Uint8Array(FILTER_MASK + 1);
  for (const hash of FIELDS.flatMap((field) => (wanted[field] ?? []).map((term) => hashOf(field, term)))) {
    found.set(hash, []);
    filter[hash & FILTER_MASK] = 1;
  }
  corpus.forEach(({ entries }, position) => {
    for (let index = 0; index < entries.length; index++) {
      const entry = entries[index] ?? 0;
      const hash = entry >>> COUNT_BITS;
      if (filter[hash & FILTER_MASK]) found.get(hash)?.push({ position, count: COUNTS[entry & COUNT_MASK] ?? 1 });
    }
  });
  return (field, term) => found.get(hashOf(field, term)) ?? [];
}

/** Returns what a file is called: `parser` for `parser.ts`, `parser/index.ts` and `test_parser.py`. */
export function titleOf(path: string): string {
  const name = posix.basename(withoutExtension(path));
  const parts = partsOf(GENERIC_NAMES.has(name) ? posix.basename(folderOf(path)) || name : name);
  return joined(kindOf(path) === 'test' ? parts.filter((part) => !/^(test|spec)s?$/.test(part)) : parts);
}

function keyOf({ blob, path }: TreeFile): string {
  return `${blob} ${path}`;
}

function entriesOf(file: TextFile): Uint32Array {
  const { path, text } = file;
  const isCode = !['prose', 'other'].includes(kindOf(path));
  const terms: Record<Field, string[]> = {
    text: termsIn(`${path}\n${isCode ? text : text.slice(0, INDEXED_DATA_LENGTH)}`),
    symbol: termsIn(symbolsOf(file).join(' ')),
    name: termsIn(posix.basename(withoutExtension(path))),
    title: [titleOf(path)],
    folder: termsIn(folderOf(path)),
  };
  const entries: number[] = [];
  for (const field of FIELDS) {
    for (const [term, count] of tally(terms[field])) {
      entries.push((hashOf(field, term) << COUNT_BITS) | Math.min(COUNT_MASK, Math.round(2 * Math.log2(count))));
    }
  }
  return Uint32Array.from(entries);
}

/** This is FNV-1a, cut to leave room for the count. A collision can nudge a rank; reasons use the real text. */
function hashOf(field: Field, term: string): number {
  let hash = Math.imul(0x811c9dc5 ^ FIELDS.indexOf(field), 0x01000193);
  for (let index = 0; index < term.length; index++) hash = Math.imul(hash ^ term.charCodeAt(index), 0x01000193);
  return (hash ^ (hash << 15)) >>> COUNT_BITS;
}

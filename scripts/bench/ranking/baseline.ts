import { readBlobs, type TreeFile } from '../../../src/context/strategies/files.ts';
import type { GitPlace } from '../../../src/git/git.ts';

const K1 = 1.2;
const B = 0.75;

interface Document {
  counts: Map<string, number>;
  length: number;
}

/** Plain Okapi BM25 over each file's path and content, with identifiers split into words. */
export class Baseline {
  private readonly documents = new Map<string, Document>();

  constructor(private readonly place: GitPlace) {}

  /** Paths, best first. */
  async rank(files: readonly TreeFile[], query: string): Promise<string[]> {
    const unread = files.filter((file) => !this.documents.has(keyOf(file)));
    for await (const file of readBlobs(this.place, unread)) {
      this.documents.set(keyOf(file), documentOf(file.text.includes('\0') ? '' : `${file.path} ${file.text}`));
    }
    const scored = files.map((file) => ({ ...(this.documents.get(keyOf(file)) ?? documentOf('')), ...file, score: 0 }));
    const averageLength = scored.reduce((sum, { length }) => sum + length, 0) / scored.length;
    for (const word of documentOf(query).counts.keys()) {
      const holders = scored.filter(({ counts }) => counts.has(word));
      const rarity = Math.log(1 + (scored.length - holders.length + 0.5) / (holders.length + 0.5));
      for (const file of holders) {
        const count = file.counts.get(word) ?? 0;
        file.score += (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * file.length) / averageLength));
      }
    }
    return scored.sort((a, b) => b.score - a.score).map(({ path }) => path);
  }
}

function keyOf({ blob, path }: TreeFile): string {
  return `${blob} ${path}`;
}

function documentOf(text: string): Document {
  const spaced = text.replace(/([a-z\d])([A-Z])/g, '$1 $2').toLowerCase();
  const words = spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return { counts, length: words.length };
}

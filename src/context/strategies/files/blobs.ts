import { type GitPlace, git, gitCommand } from '../../../git/git.ts';
import { stream } from '../../../process/stream.ts';

export interface TreeFile {
  path: string;
  blob: string;
}

export interface TextFile {
  path: string;
  text: string;
}

const LARGEST_FILE_BYTES = 1024 * 1024;

/** Each file's text, in order. Files that are too big, or that the repository lacks, are left out. */
export async function* readBlobs(place: GitPlace, files: readonly TreeFile[]): AsyncGenerator<TextFile> {
  const sized = await withSizes(place, files);
  const wanted = sized.filter(({ size }) => size <= LARGEST_FILE_BYTES);
  if (wanted.length === 0) return;
  const { argv, cwd, env } = gitCommand(place, ['cat-file', '--batch=', '--buffer']);
  const decoder = new TextDecoder();
  let pending: Buffer = Buffer.alloc(0);
  let next = 0;
  for await (const chunk of stream(argv, { cwd, env, input: blobLines(wanted) })) {
    pending = Buffer.concat([pending, chunk]);
    // With an empty format, each blob comes between two newlines.
    for (let file = wanted[next]; file && pending.length >= file.size + 2; file = wanted[++next]) {
      yield { path: file.path, text: decoder.decode(pending.subarray(1, file.size + 1)) };
      pending = pending.subarray(file.size + 2);
    }
  }
}

/** The size of a missing blob is NaN. */
async function withSizes(place: GitPlace, files: readonly TreeFile[]): Promise<(TreeFile & { size: number })[]> {
  if (files.length === 0) return [];
  const output = await git(place, ['cat-file', '--batch-check=%(objectsize)', '--buffer'], blobLines(files));
  const sizes = output.split('\n');
  return files.map(({ path, blob }, index) => ({ path, blob, size: Number(sizes[index]) }));
}

function blobLines(files: readonly TreeFile[]): string {
  return files.map(({ blob }) => `${blob}\n`).join('');
}

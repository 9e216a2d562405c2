import { MB } from '../../../core/limits.ts';
import { type GitPlace, git, gitCommand } from '../../../git/git.ts';
import { stream } from '../../../process/run.ts';

export interface TreeFile {
  path: string;
  blob: string;
}

export interface TextFile {
  path: string;
  text: string;
}

const LARGEST_FILE_BYTES = MB;

/** Each file's text, in order. Files that are too big, or that the repository lacks, are left out. */
export async function* readBlobs<File extends TreeFile>(
  place: GitPlace,
  files: readonly File[],
): AsyncGenerator<File & TextFile> {
  const sizes = await sizesOf(place, files);
  const wanted = files
    .map((file, index) => ({ file, size: Number(sizes[index]) }))
    .filter(({ size }) => size <= LARGEST_FILE_BYTES);
  if (wanted.length === 0) return;
  const { argv, cwd, env } = gitCommand(place, ['cat-file', '--batch=', '--buffer']);
  const decoder = new TextDecoder();
  let pending: Buffer = Buffer.alloc(0);
  let next = 0;
  for await (const chunk of stream(argv, { cwd, env, input: blobLines(wanted.map(({ file }) => file)) })) {
    pending = Buffer.concat([pending, chunk]);
    // With an empty format, each blob comes between two newlines.
    for (let blob = wanted[next]; blob && pending.length >= blob.size + 2; blob = wanted[++next]) {
      yield { ...blob.file, text: decoder.decode(pending.subarray(1, blob.size + 1)) };
      pending = pending.subarray(blob.size + 2);
    }
  }
}

/** For a missing blob, git prints words instead of a number. */
async function sizesOf(place: GitPlace, files: readonly TreeFile[]): Promise<string[]> {
  if (files.length === 0) return [];
  const output = await git(place, ['cat-file', '--batch-check=%(objectsize)', '--buffer'], blobLines(files));
  return output.split('\n');
}

function blobLines(files: readonly TreeFile[]): string {
  return files.map(({ blob }) => `${blob}\n`).join('');
}

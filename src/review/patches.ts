import { UsageError } from '../core/errors.ts';
import { LIMITS, MB } from '../core/limits.ts';
import { type GitPlace, gitCommand } from '../git/git.ts';
import { stream } from '../process/run.ts';

export interface FilePatch {
  path: string;
  patch: Buffer;
}

export class TooLargeToReview extends UsageError {}

/** With these, no attribute or setting can turn a file's lines into "Binary files differ", or into anything else. */
const AS_IT_IS = ['--text', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
const SETTINGS = ['-c', 'core.quotePath=false', '-c', 'diff.suppressBlankEmpty=false'];
const SECTION = 'diff --git ';

export async function readPatches(place: GitPlace, before: string, after: string): Promise<FilePatch[]> {
  const compare = ['diff-tree', '-p', '--find-renames', ...AS_IT_IS, before, after];
  const { argv, ...options } = gitCommand(place, [...SETTINGS, ...compare]);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream(argv, options)) {
    size += chunk.length;
    if (size > LIMITS.reviewBytes) {
      throw new TooLargeToReview(
        `There is more to review than the limit of ${LIMITS.reviewBytes / MB} MB. ` +
          'Mark data files `linguist-generated` in .gitattributes, or review some folders at a time.',
      );
    }
    chunks.push(chunk);
  }
  return splitByFile(Buffer.concat(chunks));
}

/** Finds where a section's first hunk starts. One that only renames, or changes a mode, has none. */
export function headerEnd(patch: Buffer): number {
  return patch.indexOf('\n@@ ') + 1 || patch.length;
}

/** Every line of content has a mark in front, so none can pass for the start of a section. */
function splitByFile(diff: Buffer): FilePatch[] {
  const sections: FilePatch[] = [];
  for (let start = 0; start < diff.length; ) {
    const end = diff.indexOf(`\n${SECTION}`, start) + 1 || diff.length;
    const patch = diff.subarray(start, end);
    sections.push({ path: parsePath(patch.toString('utf8', 0, headerEnd(patch))), patch });
    start = end;
  }
  return sections;
}

function parsePath(header: string): string {
  const renamed = /\nrename to ([^\n]*)/.exec(header)?.[1];
  if (renamed !== undefined) return unquoted(renamed);
  // In `a/<path> b/<path>`, a path may hold spaces, but the two halves are of one length.
  const both = header.slice(SECTION.length, header.indexOf('\n'));
  return unquoted(both.slice((both.length + 1) / 2)).slice('b/'.length);
}

/** git quotes a name as C does. A name with an escape that JSON lacks keeps it. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  try {
    return JSON.parse(name);
  } catch {
    return name.slice(1, -1);
  }
}

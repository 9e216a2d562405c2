import { posix } from 'node:path';
import { fields, type GitPlace, git } from '../../../git/git.ts';
import { within } from '../../../git/work.ts';
import type { ContextRequest } from '../request.ts';
import { readBlobs, type TextFile, type TreeFile } from './blobs.ts';
import { ignoredPaths } from './ignored.ts';
import { isExcludedPath, isExcludedText } from './screen.ts';

/** Symlinks and submodules have other modes. */
const REGULAR_FILE_MODE = '100';

/** The commit's files whose names allow them in a prompt. Every strategy starts here, and reads by `readAllowed`. */
export async function listAllowed(
  request: Pick<ContextRequest, 'git' | 'commit' | 'hiddenPaths'>,
): Promise<TreeFile[]> {
  const entries = fields(await git(request.git, ['ls-tree', '-r', '-z', '--full-tree', request.commit]));
  const files = entries
    .filter((entry) => entry.startsWith(REGULAR_FILE_MODE))
    .map(parseEntry)
    .filter(({ path }) => !isExcludedPath(path));
  const ignored = await ignoredPaths(request.git, files);
  const isHidden = within(request.hiddenPaths.map((path) => posix.normalize(path).replace(/\/$/, '')));
  return files.filter(({ path }) => !ignored.has(path) && !isHidden(path));
}

/** The text of those files whose content allows them in a prompt, in order, stopping at `limit` files. */
export async function readAllowed<File extends TreeFile>(
  place: GitPlace,
  files: readonly File[],
  limit = Infinity,
): Promise<(File & TextFile)[]> {
  const allowed: (File & TextFile)[] = [];
  for await (const file of readBlobs(place, files)) {
    if (allowed.length >= limit) break;
    if (!isExcludedText(file.path, file.text)) allowed.push(file);
  }
  return allowed;
}

/** `<mode> <type> <id>\t<path>` */
function parseEntry(entry: string): TreeFile {
  const tab = entry.indexOf('\t');
  return { blob: entry.slice(entry.lastIndexOf(' ', tab) + 1, tab), path: entry.slice(tab + 1) };
}

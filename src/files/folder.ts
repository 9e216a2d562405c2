import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import { run } from '../process/run.ts';

/** Lists the paths in a folder that may not exist. */
export function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** Agents and package managers leave read-only folders, which Node cannot empty. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(() => run(['chmod', '-R', 'u+rwX', folder]).then(remove));
}

/** Gives the owner back any right to a folder that a job took away. Returns false if the path is no folder, or is a link. */
export function reopenFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  if (!isAsMade(stats)) chmodSync(path, stats.mode | 0o700);
  return true;
}

/** Each relative path leads to a file's content, or to null for an empty folder. */
export type FolderContents = Record<string, string | Buffer | null>;

/** Leaves exactly these contents, and follows no link. What is right already stays, since looking costs less than writing. */
export async function syncFolder(folder: string, contents: FolderContents): Promise<void> {
  try {
    repairFolder(folder, contents);
  } catch {
    // A job has made something there read-only or unreadable.
    await removeFolder(folder);
    repairFolder(folder, contents);
  }
}

function repairFolder(folder: string, contents: FolderContents): void {
  const missing = new Map<string, Buffer | null>();
  const folders = new Set([folder]);
  for (const [name, content] of Object.entries(contents)) {
    const path = `${folder}/${name}`;
    missing.set(path, typeof content === 'string' ? Buffer.from(content) : content);
    for (let each = content === null ? path : dirname(path); !folders.has(each); each = dirname(each))
      folders.add(each);
  }
  const prune = (path: string): void => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const content = missing.get(path);
    if (stats?.isDirectory() && isAsMade(stats) && folders.has(path)) {
      for (const name of readdirSync(path)) prune(`${path}/${name}`);
      missing.delete(path);
    } else if (
      stats?.isFile() &&
      isAsMade(stats) &&
      stats.size === content?.length &&
      readFileSync(path).equals(content)
    ) {
      missing.delete(path);
    } else if (stats) rmSync(path, { recursive: true, force: true });
  };
  prune(folder);
  for (const [path, content] of missing) {
    mkdirSync(content === null ? path : dirname(path), { recursive: true });
    if (content !== null) writeFileSync(path, content);
  }
}

/** The mode is read, not tried, since root may do anything here and nothing more than the mode allows in the sandbox. */
function isAsMade(stats: Stats): boolean {
  if (stats.isDirectory()) return (stats.mode & 0o700) === 0o700;
  // A file with a second name could be changed through that one.
  return (stats.mode & 0o600) === 0o600 && stats.nlink === 1;
}

/** Says whether a write to this relative path stays in the folder, with no symlink on the way to it. */
export function liesInside(folder: string, path: string): boolean {
  let parent = folder;
  for (const name of path.split('/').slice(0, -1)) {
    parent = join(parent, name);
    const stats = lstatSync(parent, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats === undefined;
  }
  return true;
}

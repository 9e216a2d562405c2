import { copyFileSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { listEntries, readLink } from '../../process/home-links.ts';
import { inView, isInView, realPaths } from '../../process/mounts.ts';

export interface MirrorOptions {
  /** Folders are made to this many levels. Deeper ones are linked. */
  depth: number;
  /** Tools rewrite their small files in place, so a file of up to this size is copied. */
  copyBytes: number;
  skips?(path: string): boolean;
}

/** Adds to a private folder what the user's holds and it lacks, mostly as links into the read-only view. */
export async function mirror(from: string, to: string, options: MirrorOptions): Promise<void> {
  const [real] = realPaths([from]);
  if (real === undefined) return;
  // A large cache must not stall the daemon.
  await setImmediate();
  const present = new Map(listEntries(to).map((entry) => [entry.name, entry]));
  for (const entry of listEntries(real)) {
    const [source, copy] = [join(real, entry.name), join(to, entry.name)];
    let had = present.get(entry.name);
    present.delete(entry.name);
    if (options.skips?.(join(from, entry.name))) continue;
    // A shallow mirror holds settings, such as rustup's default. A deep one holds downloads, which never change.
    if (had?.isFile() && Number.isFinite(options.depth) && modifiedAt(source) > modifiedAt(copy)) {
      rmSync(copy);
      had = undefined;
    }
    if (entry.isDirectory() && options.depth > 1) {
      if (!had) mkdirSync(copy);
      if (!had || had.isDirectory())
        await mirror(join(from, entry.name), copy, { ...options, depth: options.depth - 1 });
    } else if (!had && !copySmallFile(source, copy, options.copyBytes)) symlinkSync(inView(source), copy);
  }
  // The user has since deleted these, and a tool could not write through the dead link.
  for (const entry of present.values()) {
    if (entry.isSymbolicLink() && isInView(readLink(join(to, entry.name)) ?? '')) rmSync(join(to, entry.name));
  }
}

function modifiedAt(path: string): number {
  return lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function copySmallFile(source: string, copy: string, mostBytes: number): boolean {
  try {
    const stats = statSync(source);
    if (!stats.isFile() || stats.size > mostBytes) return false;
    copyFileSync(source, copy);
    return true;
  } catch {
    // A file that is gone or closed to the user is no more use to a job.
    return false;
  }
}

/**
 * Makes a folder in a store that jobs write. A link that one left on the way is removed, and never followed. `made` holds
 * the folders that the caller has only just made sure of.
 */
export function makeFolderIn(store: string, folder: string, made = new Set<string>()): void {
  if (made.has(folder)) return;
  made.add(folder);
  if (folder === store) return void mkdirSync(store, { recursive: true, mode: 0o700 });
  makeFolderIn(store, dirname(folder), made);
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return;
  if (stats) rmSync(folder);
  mkdirSync(folder, { recursive: true });
}

import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { hasCode } from '../../core/errors.ts';

/**
 * A fingerprint is enough to tell whether some files are still as they were. No program can set a change time back, so the files that are
 * no newer than it are exactly the untouched ones.
 */
export const Fingerprint = z.object({ files: z.number(), newest: z.number() });
export type Fingerprint = z.infer<typeof Fingerprint>;

export interface FileSet {
  folder: string;
  paths: readonly string[];
  except: readonly string[];
}

export interface Difference {
  /** These files are new or changed. Their paths are absolute. */
  written: string[];
  /** No file was changed or removed, so all that were written are new. */
  onlyAdded: boolean;
}

export function takeFingerprint(files: FileSet): Fingerprint & { bytes: number } {
  const fingerprint = { files: 0, newest: 0, bytes: 0 };
  walk(files, (_path, stats) => {
    if (stats.isDirectory()) return;
    fingerprint.files++;
    fingerprint.bytes += stats.size;
    fingerprint.newest = Math.max(fingerprint.newest, stats.ctimeMs);
  });
  return fingerprint;
}

export function compareWith(fingerprint: Fingerprint, files: FileSet): Difference {
  const written: string[] = [];
  let untouched = 0;
  walk(files, (path, stats) => {
    if (stats.isDirectory()) return;
    if (stats.ctimeMs > fingerprint.newest) written.push(path);
    else untouched++;
  });
  return { written, onlyAdded: untouched === fingerprint.files };
}

/** Removes the added files, and says whether that has put everything back as it was. */
export function removeAdded({ written, onlyAdded }: Difference): boolean {
  if (onlyAdded) for (const path of written) rmSync(path, { force: true });
  return onlyAdded;
}

/** Visits a folder before what it holds. */
export function walk({ folder, paths, except }: FileSet, visit: (path: string, stats: Stats) => void): void {
  const skipped = new Set(except.map((path) => join(folder, path)));
  const waiting = paths.map((path) => join(folder, path));
  for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) {
    const stats = skipped.has(path) ? undefined : lstatIfPresent(path);
    if (stats) visit(path, stats);
    if (stats?.isDirectory()) for (const name of readdirSync(path)) waiting.push(`${path}/${name}`);
  }
}

/** A path is also absent where a file has taken the place of one of its folders. */
export function lstatIfPresent(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR')) return undefined;
    throw error;
  }
}

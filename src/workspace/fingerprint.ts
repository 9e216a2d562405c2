import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';

/**
 * A fingerprint is enough to tell whether some files are still as they were. No program can set a change time back, so the files that are
 * no newer than it are exactly the untouched ones.
 */
export const Fingerprint = z.object({ files: z.number(), newest: z.number() });
export type Fingerprint = z.infer<typeof Fingerprint>;

interface FileSet {
  folder: string;
  paths: readonly string[];
  except: readonly string[];
}

export function takeFingerprint(files: FileSet): Fingerprint {
  const fingerprint = { files: 0, newest: 0 };
  walk(files, (_path, { ctimeMs }) => {
    fingerprint.files++;
    fingerprint.newest = Math.max(fingerprint.newest, ctimeMs);
  });
  return fingerprint;
}

/** Removes the files added since the fingerprint. Returns false if one was changed or removed, which only a new setup repairs. */
export function restoreFingerprinted(files: FileSet, fingerprint: Fingerprint): boolean {
  const added: string[] = [];
  let untouched = 0;
  walk(files, (path, { ctimeMs }) => (ctimeMs > fingerprint.newest ? added.push(path) : untouched++));
  if (untouched !== fingerprint.files) return false;
  for (const path of added) rmSync(path, { force: true });
  return true;
}

export function listWrittenSince(files: FileSet, fingerprint: Fingerprint): string[] {
  const written: string[] = [];
  walk(files, (path, { ctimeMs }) => {
    if (ctimeMs > fingerprint.newest) written.push(relative(files.folder, path));
  });
  return written;
}

function walk({ folder, paths, except }: FileSet, visit: (path: string, stats: Stats) => void): void {
  const skipped = new Set(except.map((path) => join(folder, path)));
  const waiting = paths.map((path) => join(folder, path));
  for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) {
    const stats = skipped.has(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(path)) waiting.push(`${path}/${name}`);
    else if (stats) visit(path, stats);
  }
}

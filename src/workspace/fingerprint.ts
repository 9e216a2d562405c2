import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';

/**
 * Enough to tell whether some files are still as they were. No program can set a change time back, so the files that are
 * no newer than the seal are exactly the untouched ones.
 */
export const Seal = z.object({ files: z.number(), newest: z.number() });
export type Seal = z.infer<typeof Seal>;

interface Sealed {
  folder: string;
  paths: readonly string[];
  except: readonly string[];
}

export function sealOf(sealed: Sealed): Seal {
  const seal = { files: 0, newest: 0 };
  walk(sealed, (_path, { ctimeMs }) => {
    seal.files++;
    seal.newest = Math.max(seal.newest, ctimeMs);
  });
  return seal;
}

/** Removes the files added since the seal. False if one was changed or removed, which only a new setup repairs. */
export function restoreSealed(sealed: Sealed, seal: Seal): boolean {
  const added: string[] = [];
  let untouched = 0;
  walk(sealed, (path, { ctimeMs }) => (ctimeMs > seal.newest ? added.push(path) : untouched++));
  if (untouched !== seal.files) return false;
  for (const path of added) rmSync(path, { force: true });
  return true;
}

function walk({ folder, paths, except }: Sealed, visit: (path: string, stats: Stats) => void): void {
  const skipped = new Set(except.map((path) => join(folder, path)));
  const waiting = paths.map((path) => join(folder, path));
  for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) {
    const stats = skipped.has(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(path)) waiting.push(`${path}/${name}`);
    else if (stats) visit(path, stats);
  }
}

import { lutimesSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../../files/hash.ts';
import { extensionOf, folderOf } from '../../files/path-kinds.ts';
import { MODE, type Objects } from '../../git/objects.ts';
import { entryAt } from '../../git/trees.ts';
import { lstatIfPresent } from './fingerprint.ts';

/** The kernel's clock for file times moves in steps of up to this. */
const TICK_MS = 10;

/** This input stands for the whole tree. Any other is a file, a listed folder with its slash, or `*.ext` for such names at the top. */
export const EVERYTHING = '**';

/**
 * Runs an action, and learns from access times which tracked files it read and which folders it listed. Returns null on
 * a file system that keeps none.
 */
export async function traceReads(
  folder: string,
  tracked: string[],
  action: () => Promise<void>,
): Promise<string[] | null> {
  if (!keepsAccessTimes(`${folder}.probe`)) return action().then(() => null);
  const folders = new Set<string>();
  for (const path of tracked) {
    for (let each = folderOf(path); each !== '' && !folders.has(each); each = folderOf(each.slice(0, -1)))
      folders.add(each);
  }
  const before = [...tracked, ...folders].map((path) => [path, armAccessTime(join(folder, path))] as const);
  await sleep(TICK_MS);
  await action();
  const read = before.filter(([path, was]) => lstatIfPresent(join(folder, path))?.atimeMs !== was);
  return read.map(([path]) => path);
}

/** Gives each input a value that changes exactly when a tree changes what was read there. */
export async function identifyInputs(
  objects: Objects,
  tree: string,
  inputs: string[],
): Promise<Record<string, string>> {
  const namesIn = async (id: string): Promise<string[]> => [...(await objects.readTree(id)).keys()];
  const identify = async (input: string): Promise<string> => {
    if (input === EVERYTHING) return tree;
    if (input.startsWith('*.')) {
      return sha256((await namesIn(tree)).filter((name) => extensionOf(name) === input.slice(2)).join('/'));
    }
    const entry = await entryAt(objects, tree, input.replace(/\/$/, ''));
    if (!entry) return '';
    return entry.mode === MODE.tree ? sha256((await namesIn(entry.id)).join('/')) : entry.id;
  };
  const values: [string, string][] = [];
  for (const input of inputs) values.push([input, await identify(input)]);
  return Object.fromEntries(values);
}

/** Most mounts record a read only if the last one is no later than the last write. */
function armAccessTime(path: string): number | undefined {
  const stats = lstatIfPresent(path);
  if (!stats || stats.atimeMs < stats.mtimeMs) return stats?.atimeMs;
  if (stats.atimeMs === stats.mtimeMs && process.platform === 'linux') return stats.atimeMs;
  lutimesSync(path, 1, stats.mtimeMs / 1000);
  return 1000;
}

function keepsAccessTimes(probe: string): boolean {
  writeFileSync(probe, 'x');
  utimesSync(probe, 1, new Date());
  readFileSync(probe);
  const wasRecorded = statSync(probe).atimeMs > 1000;
  rmSync(probe);
  return wasRecorded;
}

import { lstatSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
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

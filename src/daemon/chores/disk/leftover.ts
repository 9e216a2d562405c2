import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../../core/errors.ts';
import { exec } from '../../../process/exec.ts';

/** Something that ctxd has left on the disk and can remove. */
export interface Leftover {
  kind: 'clones' | 'logs' | 'vault' | 'orphans' | 'patches' | 'refs' | 'branches';
  /** A path, or a ref. */
  name: string;
  /** For a ref: where it points, so that it is only removed from there. */
  commit?: string;
  /** `unlanded` is work that exists nowhere else. `needed` is such work that a feature or an errand goes on from. */
  worth: 'spare' | 'unlanded' | 'needed';
}

/** The paths in a folder that may not exist. */
export function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

export async function bytesAt(path: string): Promise<number> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return (Number.parseInt((await exec(['du', '-sk', path])).stdout, 10) || 0) * 1024;
}

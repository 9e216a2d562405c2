import { lstatSync } from 'node:fs';
import { run } from '../../../process/run.ts';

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

export async function bytesAt(path: string): Promise<number> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return (Number.parseInt((await run(['du', '-sk', path])).stdout, 10) || 0) * 1024;
}

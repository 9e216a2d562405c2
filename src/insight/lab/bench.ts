import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Project } from '../../files/project.ts';
import { tryLock } from '../../journal/lock.ts';
import { exec } from '../../process/exec.ts';
import type { JobContext } from '../../workspace/context.ts';

/** An experiment's jobs leave the daemon's two clones alone. */
export type LabContext = Omit<JobContext, 'work' | 'check'>;

/** Lends a folder that no other job is using. It lasts from job to job, so that clones and setup can be reused. */
export async function withBench<Value>(
  project: Project,
  kind: string,
  work: (bench: string) => Promise<Value>,
): Promise<Value> {
  for (let number = 1; ; number++) {
    const place = join(labDir(project), `${kind}-${number}`);
    const lock = tryLock({ ...project, dataDir: place });
    if (lock) return work(benchIn(place)).finally(() => lock.release());
  }
}

/** Removes every bench that is not in use, those that a crash left included. */
export async function clearBenches(project: Project): Promise<void> {
  const lab = labDir(project);
  for (const name of existsSync(lab) ? readdirSync(lab) : []) {
    const place = join(lab, name);
    const lock = tryLock({ ...project, dataDir: place });
    if (lock) await removeFolder(benchIn(place)).finally(() => lock.release());
  }
}

/** Agents and package managers leave read-only folders. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(() => exec(['chmod', '-R', 'u+rwX', folder]).then(remove));
}

function labDir({ stateDir }: Project): string {
  return join(stateDir, 'lab');
}

/** Beside the lock's file, which is never deleted. */
function benchIn(place: string): string {
  return join(place, 'bench');
}

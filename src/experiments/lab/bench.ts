import { join } from 'node:path';
import { pathsIn, removeFolder } from '../../files/folder.ts';
import type { Project } from '../../files/project.ts';
import { tryLock } from '../../journal/lock.ts';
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
    const lock = tryLock({ dataDir: place });
    if (lock) return work(benchIn(place)).finally(() => lock.release());
  }
}

/** Removes every bench that is not in use, those that a crash left included. */
export async function clearBenches(project: Project): Promise<void> {
  for (const place of pathsIn(labDir(project))) {
    const lock = tryLock({ dataDir: place });
    if (lock) await removeFolder(benchIn(place)).finally(() => lock.release());
  }
}

function labDir({ stateDir }: Project): string {
  return join(stateDir, 'lab');
}

/** Beside the lock's file, which is never deleted. */
function benchIn(place: string): string {
  return join(place, 'bench');
}

import { UsageError } from '../core/errors.ts';
import { withLab } from '../daemon/rpc/lab.ts';
import type { JobPool } from '../experiments/pool.ts';
import { clearScratchFolders } from '../experiments/scratch.ts';
import type { Project } from '../files/project.ts';
import { confirm, interruptible } from './terminal/input.ts';

/** Returns only if the user agrees, by the flag or at the terminal. */
export async function agreeToSpend(question: string, yes: boolean | undefined): Promise<void> {
  if (yes || (await confirm(question))) return;
  throw new UsageError('Nothing was run. Add --yes to go ahead without being asked.');
}

/** Runs an experiment's jobs through the daemon's queues, until they are done or Ctrl-C. */
export function runWithPool<Value>(
  project: Project,
  work: (pool: JobPool, signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  return interruptible((signal) =>
    withLab(project, signal, (pool) => work(pool, signal)).finally(() => clearScratchFolders(project)),
  );
}

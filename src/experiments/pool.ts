import type { ExperimentJob } from '../core/schema/experiment.ts';
import type { ExperimentReport } from '../core/schema/remote.ts';

export interface JobPool {
  slots(): Promise<number>;
  /** After an infrastructure error (`trouble`) there is no result, and the experiment should stop. */
  run(job: ExperimentJob): Promise<ExperimentReport>;
}

/**
 * Calls `start` whenever a slot is free, until it has nothing to start and nothing runs. After an error it still waits
 * for the jobs under way, since they are being paid for.
 */
export async function fillSlots(pool: JobPool, start: (freeSlots: number) => Promise<void> | null): Promise<void> {
  const running = new Set<Promise<unknown>>();
  const errors: unknown[] = [];
  for (;;) {
    const slots = Math.max(1, await pool.slots().catch(() => 1));
    while (errors.length === 0 && running.size < slots) {
      const job: Promise<unknown> | undefined = start(slots - running.size)
        ?.catch((error) => errors.push(error))
        .finally(() => job && running.delete(job));
      if (!job) break;
      running.add(job);
    }
    if (running.size === 0) break;
    await Promise.race(running);
  }
  if (errors.length > 0) throw errors[0];
}

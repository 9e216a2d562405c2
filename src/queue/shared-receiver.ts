import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, WaitingError, Worker } from 'bullmq';
import { withTimeout } from './deadline.ts';
import type { SharedServer } from './shared.ts';

export interface Receiving {
  /** The job is no longer wanted, or no longer ours. */
  signal: AbortSignal;
  progress(value: object): Promise<void>;
}

interface ReceiverSettings {
  workerName: string;
  /** How long after this worker's death its job goes to another. */
  lockSeconds: number;
  process(data: unknown, receiving: Receiving): Promise<unknown>;
}

const LOOK_MS = 1000;
const LOOKS_A_LOCK = 4;
const MAX_DEATHS = 3;

/** A remote worker's end of one shared queue. Returns the function that hands its job back and closes it. */
export async function receive(
  server: SharedServer,
  queue: string,
  settings: ReceiverSettings,
): Promise<() => Promise<void>> {
  const lockDuration = settings.lockSeconds * 1000;
  let closing = false;

  // BullMQ passes the signal only to a function that declares three parameters.
  const run = async (job: Job, token: string | undefined, cancelled: AbortSignal | undefined): Promise<unknown> => {
    const id = job.id ?? '';
    const isWanted = async (): Promise<boolean> => (await server.client.exists(server.wantedKey(id))) === 1;
    if (!cancelled || !(await isWanted())) return null;
    let heardAt = Date.now();
    const look = (): void => {
      // Cut off for this long, the lock has passed to another worker.
      if (Date.now() - heardAt > lockDuration) worker.cancelJob(id);
      isWanted().then((wanted) => {
        heardAt = Date.now();
        if (!wanted) worker.cancelJob(id);
      }, server.report);
    };
    const watch = setInterval(look, Math.min(LOOK_MS, lockDuration / LOOKS_A_LOCK));
    const progress = (value: object): Promise<void> => job.updateProgress(value).catch(server.report);
    const result = await settings
      .process(job.data, { signal: cancelled, progress })
      .finally(() => clearInterval(watch));
    if (!cancelled.aborted) return result;
    if (!closing) return null;
    await job.moveToWait(token);
    throw new WaitingError();
  };

  const timing = { lockDuration, stalledInterval: lockDuration / LOOKS_A_LOCK, maxStalledCount: MAX_DEATHS };
  const worker: Worker = new Worker(queue, run, { ...server.options, ...timing, name: settings.workerName });
  worker.on('error', server.report).on('lockRenewalFailed', () => worker.cancelAllJobs());
  await withTimeout(worker.waitUntilReady(), 'The queue');
  return async () => {
    closing = true;
    const closed = worker.close();
    worker.cancelAllJobs();
    await Promise.race([closed, sleep(lockDuration, undefined, { ref: false })]);
  };
}

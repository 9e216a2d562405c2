import type { Job } from 'bullmq';
import { DAY_MS } from '../core/limits.ts';
import { type Delivery, type Envelope, type Handler, RoleQueue } from './role-queue.ts';
import { serverError } from './server.ts';

/** A lock outlasts any job or sleep of a laptop. A crashed daemon's locks go when the next one resets the queues. */
const LOCK_MS = 7 * DAY_MS;
const RETRY_MS = 250;
/** An idle worker also looks for jobs this often. The embedded server loses no notice, and a look costs it more. */
const IDLE_SECONDS = { redis: 5, embedded: 600 };

/**
 * The sender serves this queue itself. The result never passes through the server, so a job that has begun needs none.
 */
export class LocalQueue<Result> extends RoleQueue<Result> {
  private readonly seenActive = new WeakSet<Delivery<Result>>();

  /** Drops whatever an earlier daemon left. */
  reset(): Promise<void> {
    return this.ask(this.queue.obliterate({ force: true }));
  }

  /** Runs the jobs one at a time. */
  serve(handle: Handler<Result>): Promise<void> {
    const run = async ({ id = '', data }: Job<Envelope>): Promise<void> => {
      const delivery = this.awaited.get(id);
      if (!delivery) return;
      const result = handle(JSON.parse(data.json), { signal: delivery.signal, progress: async () => {} });
      delivery.end(result);
      await Promise.allSettled([result]);
    };
    const timing = { lockDuration: LOCK_MS, runRetryDelay: RETRY_MS, drainDelay: IDLE_SECONDS[this.server.backend] };
    return this.startWorker(run, { ...timing, skipStalledCheck: true });
  }

  /** Neither waits for a running job nor stops it. */
  async close(): Promise<void> {
    this.isClosing = true;
    const closing = [this.worker?.close(true), this.queue.close()];
    // A forced close leaves the Postgres backend's wait for a job running, and its timer keeps the process alive.
    if (this.server.backend === 'embedded') closing.push(this.worker?.getBackend().disconnectBlocking(false));
    await Promise.all(closing);
  }

  protected add({ id }: Delivery<Result>, envelope: Envelope): Promise<unknown> {
    return this.queue.add(this.name, envelope, { jobId: id, removeOnComplete: true, removeOnFail: true });
  }

  protected async check(delivery: Delivery<Result>): Promise<void> {
    const state = await this.queue.getJobState(delivery.id);
    // If the server had handed the job out at the last check too, then its reply to the worker was lost.
    if (state === 'unknown' || this.seenActive.has(delivery)) delivery.end(null);
    if (state === 'active') this.seenActive.add(delivery);
  }

  /** The daemon pauses, which tells its user and bounds the retries. */
  protected onUnreachable(cause: unknown): never {
    throw serverError(this.server, cause);
  }
}

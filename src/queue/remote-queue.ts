import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, QueueEvents, WaitingError } from 'bullmq';
import { CtxdError } from '../core/errors.ts';
import type { RedisServer } from './backends/redis.ts';
import { type Delivery, type Envelope, type Handler, POLL_MS, RoleQueue } from './role-queue.ts';
import { withTimeout } from './server.ts';

const WANTED_SECONDS = 60;
const KEPT = { age: 600 };
const CHECKS_A_LOCK = 4;
const MAX_DEATHS = 3;

/** Workers on other machines serve this queue. BullMQ hands the job of a dead worker to another. */
export class RemoteQueue extends RoleQueue<unknown, RedisServer> {
  private events: QueueEvents | null = null;

  async workerNames(): Promise<string[]> {
    const clients = await withTimeout(this.queue.getWorkers());
    return clients.flatMap(({ rawname }) => rawname?.split(':w:')[1] ?? []);
  }

  /** Runs the jobs one at a time. If this worker dies, its job goes to another after `lockSeconds`. */
  async serve(handle: Handler<object>, { name, lockSeconds }: { name: string; lockSeconds: number }): Promise<void> {
    const lockDuration = lockSeconds * 1000;
    // BullMQ passes the signal only to a function that declares three parameters.
    const run = async (job: Job<Envelope>, token?: string, signal?: AbortSignal): Promise<object | null> => {
      const { id = '' } = job;
      if (!signal || !(await this.isWanted(id))) return null;
      const watch = this.cancelOnceUnwanted(id, lockDuration);
      const progress = (value: object): Promise<void> => job.updateProgress(value).catch(this.report);
      const result = await handle(JSON.parse(job.data.json), { signal, progress }).finally(() => clearInterval(watch));
      if (!signal.aborted) return result;
      if (!this.isClosing) return null;
      await job.moveToWait(token);
      throw new WaitingError();
    };
    const stalledInterval = lockDuration / CHECKS_A_LOCK;
    await this.startWorker(run, { name, lockDuration, stalledInterval, maxStalledCount: MAX_DEATHS });
    this.worker?.on('lockRenewalFailed', () => this.worker?.cancelAllJobs());
  }

  /** A worker ends its job and hands it back. */
  async close(): Promise<void> {
    this.isClosing = true;
    const closed = this.worker?.close();
    this.worker?.cancelAllJobs();
    await Promise.race([closed, sleep(this.worker?.opts.lockDuration, undefined, { ref: false })]);
    await withTimeout(Promise.all([this.events?.close(), this.queue.close()])).catch(this.report);
  }

  protected async add(delivery: Delivery<unknown>, envelope: Envelope): Promise<void> {
    this.events ??= this.listen();
    await this.events.waitUntilReady();
    if (!this.awaited.has(delivery.id)) return;
    await this.keepWanted(delivery.id);
    await this.queue.add(this.name, envelope, { jobId: delivery.id, removeOnComplete: KEPT, removeOnFail: KEPT });
    await this.check(delivery);
  }

  protected async check({ id, end, onServed }: Delivery<unknown>): Promise<void> {
    const job = await this.queue.getJob(id);
    if (!this.awaited.has(id)) return;
    if (job?.finishedOn && job.failedReason) {
      end(Promise.reject(new CtxdError(`No worker could finish the job: ${job.failedReason}.`)));
    } else if (!job || job.finishedOn) {
      // A job has no result if the server forgot it, or if a worker gave it up while this machine slept.
      end(job?.returnvalue ?? null);
    } else {
      await this.keepWanted(id);
      const isServed = (await this.workerNames()).length > 0;
      if (this.awaited.has(id)) onServed?.(isServed);
    }
  }

  /** The job may still be running on a worker, so its sender waits for the network to come back. */
  protected onUnreachable(cause: unknown): void {
    this.report(cause);
  }

  protected override async cleanUp(id: string): Promise<void> {
    const removal = Promise.all([this.server.client.del(this.wantedKey(id)), this.queue.remove(id)]);
    await withTimeout(removal).catch(this.report);
  }

  /** An event about a job's end only hastens the next check, so one that is lost costs nothing. */
  private listen(): QueueEvents {
    const checkNow = ({ jobId }: { jobId: string }): void => {
      const delivery = this.awaited.get(jobId);
      if (delivery) this.check(delivery).catch(this.report);
    };
    return new QueueEvents(this.name, this.server.options)
      .on('error', this.report)
      .on('progress', ({ jobId, data }) => this.awaited.get(jobId)?.onProgress?.(data))
      .on('completed', checkNow)
      .on('failed', checkNow);
  }

  private cancelOnceUnwanted(id: string, lockDuration: number): NodeJS.Timeout {
    let heardAt = Date.now();
    const check = (): void => {
      // If this worker was cut off for so long, its lock has passed to another.
      if (Date.now() - heardAt > lockDuration) this.worker?.cancelJob(id);
      this.isWanted(id).then((isWanted) => {
        heardAt = Date.now();
        if (!isWanted) this.worker?.cancelJob(id);
      }, this.report);
    };
    return setInterval(check, Math.min(POLL_MS, lockDuration / CHECKS_A_LOCK));
  }

  private async keepWanted(id: string): Promise<void> {
    await this.server.client.set(this.wantedKey(id), '1', 'EX', WANTED_SECONDS);
  }

  private async isWanted(id: string): Promise<boolean> {
    return (await this.server.client.exists(this.wantedKey(id))) === 1;
  }

  /** A job runs only while its daemon keeps this key alive, so that none outlasts a cancel or a crash. */
  private wantedKey(id: string): string {
    return `${this.server.options.prefix}:wanted:${id}`;
  }
}

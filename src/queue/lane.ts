import { ErrorCode, type IQueueBackend, type Job, Queue, Worker } from 'bullmq';
import { hasCode } from '../core/errors.ts';
import { DAY_MS } from '../core/limits.ts';
import type { Role } from '../core/schema/agent.ts';
import type { Server } from './server.ts';

/** JSON inside a string, because Postgres refuses JSON that holds a NUL or half a surrogate pair, as output may. */
interface Envelope {
  json: string;
}

/** Longer than any job or sleep of a laptop. A crashed daemon's locks go when the next one resets the queues. */
const LOCK_MS = 7 * DAY_MS;
const RETRY_MS = 250;
/** How often an idle worker looks for a job unbidden. In this process no notice gets lost, and a look costs more. */
const IDLE_SECONDS = { redis: 5, embedded: 600 };
const DISPOSABLE = { removeOnComplete: true, removeOnFail: true };
/** What finishing a job gives after the server forgot it. The processor has recorded the result by then. */
const FORGOTTEN = [ErrorCode.JobNotExist, ErrorCode.JobLockNotExist, ErrorCode.JobLockMismatch].map(String);

/** One role's BullMQ queue and worker, and which of its jobs this process still waits for. */
export class RoleQueue {
  private readonly queue: Queue<Envelope, void, string, Envelope, void, string, IQueueBackend>;
  private worker: Worker<Envelope, void, string, IQueueBackend> | null = null;
  /** Added but not yet delivered here, and whether the last check found the job taken by a worker. */
  private readonly undelivered = new Map<string, { seenTaken: boolean }>();
  private running: string | null = null;

  constructor(
    private readonly role: Role,
    private readonly server: Server,
    private readonly onError: (error: Error) => void,
  ) {
    const options = { connection: {}, skipMetasUpdate: true };
    this.queue = new Queue(role, options, server.createBackend);
    this.queue.on('error', onError);
  }

  get isWaiting(): boolean {
    return this.undelivered.size > 0;
  }

  reset(): Promise<void> {
    return this.queue.obliterate({ force: true });
  }

  async add(id: string, data: unknown): Promise<void> {
    // BullMQ refuses ids that hold a colon or are numbers, and silently drops some that equal its own keys.
    const jobId = `job-${encodeURIComponent(id)}`;
    // BullMQ would ignore the repeat too, unless the server has forgotten the job since it started.
    if (jobId === this.running) return;
    if (!this.undelivered.has(jobId)) this.undelivered.set(jobId, { seenTaken: false });
    await this.queue.add(this.role, { json: JSON.stringify(data ?? null) }, { jobId, ...DISPOSABLE });
  }

  async serve(processor: (data: unknown) => Promise<void>, onFailure: (error: Error) => void): Promise<void> {
    const run = async ({ id = '', data }: Pick<Job<Envelope>, 'id' | 'data'>): Promise<void> => {
      this.undelivered.delete(id);
      this.running = id;
      try {
        await processor(JSON.parse(data.json));
      } catch (error) {
        onFailure(error instanceof Error ? error : new Error(String(error)));
      } finally {
        this.running = null;
      }
    };
    const timing = { lockDuration: LOCK_MS, runRetryDelay: RETRY_MS, drainDelay: IDLE_SECONDS[this.server.backend] };
    const options = { connection: {}, skipStalledCheck: true, ...timing };
    this.worker = new Worker(this.role, run, options, this.server.createBackend);
    this.worker.on('error', (error) => {
      if (!hasCode(error, ...FORGOTTEN)) this.onError(error);
    });
    await this.worker.waitUntilReady();
  }

  /** Whether a job that was added will never be delivered. Each loss is told once. */
  async findLoss(): Promise<boolean> {
    let lost = false;
    for (const [jobId, watch] of [...this.undelivered]) {
      const state = await this.queue.getJobState(jobId);
      if (this.undelivered.get(jobId) !== watch) continue;
      // The server handed it to our worker a whole check ago, so the reply was lost. Its lock would hold it for days.
      const stranded = state === 'active' && watch.seenTaken;
      watch.seenTaken = state === 'active' && this.worker !== null;
      if (state !== 'unknown' && !stranded) continue;
      if (stranded) await this.reset();
      this.undelivered.delete(jobId);
      lost = true;
    }
    return lost;
  }

  async close(): Promise<void> {
    const closing = [this.worker?.close(true), this.queue.close()];
    // A forced close leaves the Postgres backend's wait for a job running, and its timer keeps the process alive.
    if (this.server.backend === 'embedded') closing.push(this.worker?.getBackend().disconnectBlocking(false));
    await Promise.all(closing);
  }
}

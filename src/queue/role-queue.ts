import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ErrorCode, type IQueueBackend, type Processor, Queue, Worker, type WorkerOptions } from 'bullmq';
import { hasCode } from '../core/errors.ts';
import { type Server, serverError, withTimeout } from './server.ts';

/** A job travels as JSON inside a string, because Postgres refuses JSON that holds a NUL or half a surrogate pair. */
export interface Envelope {
  json: string;
}

export interface SendOptions {
  signal: AbortSignal;
  onProgress?(value: unknown): void;
  /** While the job waits, each check reports here whether any worker serves the queue. */
  onServed?(isServed: boolean): void;
}

/** A delivery is a job on the server whose result this process awaits. */
export interface Delivery<Result> extends SendOptions {
  id: string;
  /** Only the first call counts. Null means that the job was lost, and has it sent again. */
  end(result: Result | Promise<Result> | null): void;
}

/** Runs one job. Its signal aborts once the job is no longer wanted. */
export type Handler<Result> = (
  data: unknown,
  job: { signal: AbortSignal; progress(value: object): Promise<void> },
) => Promise<Result>;

export const POLL_MS = 1000;
/** Finishing a job that the server has forgotten gives one of these errors. The job's sender notices that anyway. */
const FORGOTTEN = [ErrorCode.JobNotExist, ErrorCode.JobLockNotExist, ErrorCode.JobLockMismatch].map(String);

/**
 * Each role has a BullMQ queue. The server is disposable: `send` watches its job, and adds it again if the server loses
 * it. Each delivery has an id of its own, and a worker runs only what is still awaited, so a repeated or stale job is
 * dropped.
 */
export abstract class RoleQueue<Result, OnServer extends Server = Server> {
  protected readonly queue: Queue<Envelope, unknown, string, Envelope, unknown, string, IQueueBackend>;
  protected readonly awaited = new Map<string, Delivery<Result>>();
  protected worker: Worker<Envelope, unknown, string, IQueueBackend> | null = null;
  protected isClosing = false;

  constructor(
    readonly name: string,
    protected readonly server: OnServer,
    private readonly warn: (message: string) => void,
  ) {
    this.queue = new Queue(name, { ...server.options, streams: { events: { maxLen: 1000 } } }, server.createBackend);
    this.queue.on('error', this.report);
  }

  /** Resolves with the job's result, or with null once the signal has withdrawn it. */
  async send(data: unknown, options: SendOptions): Promise<Result | null> {
    const envelope = { json: JSON.stringify(data) };
    while (!options.signal.aborted) {
      const result = await this.deliver(envelope, options);
      if (result !== null) return result;
    }
    return null;
  }

  abstract close(): Promise<void>;

  protected abstract add(delivery: Delivery<Result>, envelope: Envelope): Promise<unknown>;

  /** Asks the server about a job, and ends the delivery if the job is done or lost. */
  protected abstract check(delivery: Delivery<Result>): Promise<void>;

  /** Decides what a server that does not answer means for a job: throwing fails its `send`. */
  protected abstract onUnreachable(cause: unknown): void;

  protected async cleanUp(_id: string): Promise<void> {}

  protected async startWorker(run: Processor<Envelope>, options: Partial<WorkerOptions>): Promise<void> {
    this.worker = new Worker(this.name, run, { ...this.server.options, ...options }, this.server.createBackend);
    this.worker.on('error', (error) => hasCode(error, ...FORGOTTEN) || this.report(error));
    await this.ask(this.worker.waitUntilReady());
  }

  protected ask<Answer>(request: Promise<Answer>): Promise<Answer> {
    return withTimeout(request).catch((cause) => Promise.reject(serverError(this.server, cause)));
  }

  protected readonly report = (cause: unknown): void => {
    if (!this.isClosing) this.warn(serverError(this.server, cause).message);
  };

  private async deliver(envelope: Envelope, options: SendOptions): Promise<Result | null> {
    // BullMQ silently drops a job whose id equals one of its own keys, hence the prefix.
    const id = `job-${randomUUID()}`;
    const withdraw = (): void => this.awaited.get(id)?.end(null);
    options.signal.addEventListener('abort', withdraw);
    try {
      return await new Promise<Result | null>((done, fail) => {
        const end: Delivery<Result>['end'] = (result) => {
          this.awaited.delete(id);
          done(result);
        };
        const delivery = { ...options, id, end };
        this.awaited.set(id, delivery);
        this.watch(delivery, envelope).catch(fail);
      });
    } finally {
      this.awaited.delete(id);
      options.signal.removeEventListener('abort', withdraw);
      await this.cleanUp(id);
    }
  }

  /** A flush drops no connection and raises no event, so the only way to notice one is to ask. */
  private async watch(delivery: Delivery<Result>, envelope: Envelope): Promise<void> {
    let request: Promise<unknown> = this.add(delivery, envelope);
    for (;;) {
      await withTimeout(request).catch((cause) => this.onUnreachable(cause));
      await sleep(POLL_MS, undefined, { ref: false });
      if (this.isClosing || !this.awaited.has(delivery.id)) return;
      request = this.check(delivery);
    }
  }
}

import { Queue, QueueEvents } from 'bullmq';
import { CtxdError } from '../core/errors.ts';
import { withTimeout } from './deadline.ts';
import type { SharedServer } from './shared.ts';

interface Sending {
  signal: AbortSignal;
  onProgress(progress: unknown): void;
  /** Called when it turns out that no worker serves the queue, and again when one does. */
  onUnserved(unserved: boolean): void;
}

const LOOK_MS = 2000;
const WANTED_SECONDS = 60;
const KEPT = { age: 600 };
const EVENTS_KEPT = 1000;

/** The daemon's end of one queue that workers on other machines serve. */
export class Sender {
  private readonly queue: Queue;
  private readonly events: QueueEvents;
  private readonly sent = new Map<string, { sending: Sending; nudge(): void }>();

  constructor(
    private readonly server: SharedServer,
    name: string,
  ) {
    const streams = { events: { maxLen: EVENTS_KEPT } };
    this.queue = new Queue(name, { ...server.options, streams }).on('error', server.report);
    this.events = new QueueEvents(name, server.options).on('error', server.report);
    this.events.on('progress', ({ jobId, data }) => this.sent.get(jobId)?.sending.onProgress(data));
    for (const event of ['completed', 'failed'] as const) {
      this.events.on(event, ({ jobId }: { jobId: string }) => this.sent.get(jobId)?.nudge());
    }
  }

  /** The names of the workers that are connected. */
  async workers(): Promise<string[]> {
    const clients = await withTimeout(this.queue.getWorkers(), 'The queue');
    return clients.flatMap(({ rawname }) => rawname?.split(':w:')[1] ?? []);
  }

  /**
   * Resolves with the job's result, or with null once the signal has withdrawn it. BullMQ hands the job of a dead worker
   * to another. Events only hasten the next look, so one that is lost costs nothing.
   */
  async send(jobId: string, data: unknown, sending: Sending): Promise<unknown> {
    const entry = { sending, nudge: (): void => {} };
    const onAbort = (): void => entry.nudge();
    sending.signal.addEventListener('abort', onAbort);
    this.sent.set(jobId, entry);
    try {
      while (!sending.signal.aborted) {
        let timer: NodeJS.Timeout | undefined;
        const nudged = new Promise<void>((done) => {
          entry.nudge = done;
          timer = setTimeout(done, LOOK_MS);
        });
        const ended = await withTimeout(this.look(jobId, data, sending), 'it').catch((error) =>
          this.server.report(error),
        );
        if (!ended) await nudged;
        clearTimeout(timer);
        if (ended?.failure) throw new CtxdError(`No worker could finish the job: ${ended.failure}.`);
        if (ended) return ended.result;
      }
      return null;
    } finally {
      this.sent.delete(jobId);
      sending.signal.removeEventListener('abort', onAbort);
      const removal = Promise.all([this.server.client.del(this.server.wantedKey(jobId)), this.queue.remove(jobId)]);
      await withTimeout(removal, 'it').catch(this.server.report);
    }
  }

  async close(): Promise<void> {
    await withTimeout(Promise.all([this.events.close(), this.queue.close()]), 'it').catch(this.server.report);
  }

  private async look(
    jobId: string,
    data: unknown,
    { onUnserved }: Sending,
  ): Promise<{ result?: unknown; failure?: string } | null> {
    await this.events.waitUntilReady();
    await this.server.client.set(this.server.wantedKey(jobId), '1', 'EX', WANTED_SECONDS);
    const job = await this.queue.getJob(jobId);
    if (job?.finishedOn && job.failedReason) return { failure: job.failedReason };
    if (job?.finishedOn && job.returnvalue !== null) return { result: job.returnvalue };
    // A worker gave it up while this machine slept, or the server has forgotten it.
    if (job?.finishedOn) await job.remove();
    if (!job || job.finishedOn) {
      await this.queue.add('job', data, { jobId, removeOnComplete: KEPT, removeOnFail: KEPT });
    }
    onUnserved((await this.workers()).length === 0);
    return null;
  }
}

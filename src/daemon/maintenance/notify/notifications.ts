import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../core/errors.ts';
import type { News } from './notification.ts';

const WAIT_MS = {
  /** For the one before it, which keeps the order wherever the receiver is healthy. */
  forTurn: 1000,
  forAnswer: 30_000,
  /** For all that are left when the daemon ends. */
  atClose: 4000,
};
const MOST_UNANSWERED = 50;

/** The notifications on their way to one receiver. Each is tried once, and a failure is only a warning. */
export class NotificationQueue {
  private readonly unanswered = new Map<Promise<void>, AbortController>();
  private latest: Promise<void> = Promise.resolve();

  constructor(
    private readonly name: string,
    private readonly warn: (message: string) => void,
  ) {}

  add(event: News['event'], deliver: (signal: AbortSignal) => Promise<void>): void {
    const fail = (cause: string): void => this.warn(`${this.name} failed for "${event}": ${cause}.`);
    if (this.unanswered.size >= MOST_UNANSWERED && event !== 'done') {
      fail(`${MOST_UNANSWERED} earlier notifications are still unanswered`);
      return;
    }
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), WAIT_MS.forAnswer);
    const delivery = Promise.race([this.latest, sleep(WAIT_MS.forTurn, undefined, { ref: false })])
      .then(() => deliver(timeout.signal))
      .catch((error) => fail(timeout.signal.aborted ? 'it did not answer in time' : messageOf(error)))
      .finally(() => {
        clearTimeout(timer);
        this.unanswered.delete(delivery);
      });
    this.unanswered.set(delivery, timeout);
    this.latest = delivery;
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      for (const timeout of this.unanswered.values()) timeout.abort();
    }, WAIT_MS.atClose);
    await Promise.all(this.unanswered.keys());
    clearTimeout(timer);
  }
}

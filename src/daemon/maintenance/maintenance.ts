import { messageOf } from '../../core/errors.ts';
import { MINUTE_MS } from '../../core/limits.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { LoopParts } from '../loop.ts';
import { takesFeatures } from '../mode.ts';
import { recordOwner } from './disk/state-folders.ts';
import { DriftWatch } from './drift/watch.ts';
import { Housekeeping } from './housekeeping.ts';
import { Notifier } from './notify/notifier.ts';

export interface ChoreParts extends Pick<LoopParts, 'repo' | 'journal' | 'teams' | 'mode' | 'inTurn' | 'warn'> {
  /** Has the loop look again. */
  wake(): void;
}

export interface Chore {
  /** Names it in a warning. */
  readonly name: string;
  /** Asked every few seconds, so it must be cheap. It must turn false once `run` was tried, even in vain. */
  isDue(): boolean | Promise<boolean>;
  run(signal: AbortSignal): Promise<void>;
}

/** While features keep coming, chores run at most this often. */
const BUSY_GAP_MS = 10 * MINUTE_MS;

/** What the daemon does beside the loop. None of it holds up a job or can end the daemon. */
export class Chores {
  private readonly notifier: Notifier;
  private readonly chores: Chore[];
  private readonly closing = new AbortController();
  private round: Promise<void> | null = null;
  private lastRoundAt = Date.now();

  constructor(private readonly parts: ChoreParts) {
    // At once: after a move the old name would tell `ctxd clean` that these clones belong to nobody.
    recordOwner(parts.repo.project);
    this.notifier = new Notifier(parts);
    this.chores = takesFeatures(parts.mode) ? [new DriftWatch(parts), new Housekeeping(parts)] : [];
    parts.journal.onEntry((entry) => this.notice(entry));
  }

  /** The loop has no job to start. False means that chores are under way, and will wake it when they are done. */
  async atRest(): Promise<boolean> {
    if (!this.round && (await this.isAnyDue())) this.startRound();
    if (!this.round) this.notifier.atRest();
    return !this.round;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.round, this.notifier.close()]);
  }

  private notice(entry: Entry): void {
    this.notifier.notice(entry);
    // When a job starts, the entries of the landing before it are all written.
    if (entry.type === 'job_started' && Date.now() - this.lastRoundAt > BUSY_GAP_MS) this.startRound();
  }

  private async isAnyDue(): Promise<boolean> {
    for (const chore of this.chores) if (await chore.isDue()) return true;
    return false;
  }

  private startRound(): void {
    if (this.round || this.closing.signal.aborted) return;
    this.lastRoundAt = Date.now();
    this.round = this.runDue().finally(() => {
      this.round = null;
      this.parts.wake();
    });
  }

  private async runDue(): Promise<void> {
    const { signal } = this.closing;
    for (const chore of this.chores) {
      try {
        if (!signal.aborted && (await chore.isDue())) await chore.run(signal);
      } catch (error) {
        if (!signal.aborted) this.parts.warn(`${chore.name} failed, and work goes on: ${messageOf(error)}`);
      }
    }
  }
}

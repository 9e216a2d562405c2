import { messageOf } from '../../core/errors.ts';
import { MINUTE_MS } from '../../core/limits.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { LoopDeps } from '../loop.ts';
import { takesFeatures } from '../mode.ts';
import { recordOwner } from './disk/state-folders.ts';
import { DriftWatch } from './drift/watch.ts';
import { Housekeeping } from './housekeeping.ts';
import { Notifier } from './notify/notifier.ts';

export interface MaintenanceDeps extends Pick<LoopDeps, 'repo' | 'journal' | 'teams' | 'mode' | 'mutex' | 'warn'> {
  /** Has the loop look again. */
  wake(): void;
}

export interface MaintenanceTask {
  /** Names it in a warning. */
  readonly name: string;
  /** Asked every few seconds, so it must be cheap. It must turn false once `run` was tried, even in vain. */
  isDue(): boolean | Promise<boolean>;
  run(signal: AbortSignal): Promise<void>;
}

/** While features keep coming, chores run at most this often. */
const BUSY_GAP_MS = 10 * MINUTE_MS;

/** What the daemon does beside the loop. None of it holds up a job or can end the daemon. */
export class Maintenance {
  private readonly notifier: Notifier;
  private readonly tasks: MaintenanceTask[];
  private readonly closing = new AbortController();
  private round: Promise<void> | null = null;
  private lastRoundAt = Date.now();

  constructor(private readonly deps: MaintenanceDeps) {
    // At once: after a move the old name would tell `ctxd clean` that these clones belong to nobody.
    recordOwner(deps.repo.project);
    this.notifier = new Notifier(deps);
    this.tasks = takesFeatures(deps.mode) ? [new DriftWatch(deps), new Housekeeping(deps)] : [];
    deps.journal.onEntry((entry) => this.notice(entry));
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
    for (const task of this.tasks) if (await task.isDue()) return true;
    return false;
  }

  private startRound(): void {
    if (this.round || this.closing.signal.aborted) return;
    this.lastRoundAt = Date.now();
    this.round = this.runDue().finally(() => {
      this.round = null;
      this.deps.wake();
    });
  }

  private async runDue(): Promise<void> {
    const { signal } = this.closing;
    for (const task of this.tasks) {
      try {
        if (!signal.aborted && (await task.isDue())) await task.run(signal);
      } catch (error) {
        if (!signal.aborted) this.deps.warn(`${task.name} failed, and work goes on: ${messageOf(error)}`);
      }
    }
  }
}

import { rm } from 'node:fs/promises';
import { messageOf } from '../../core/errors.ts';
import { DAY_MS, HOUR_MS, MB, MINUTE_MS } from '../../core/limits.ts';
import type { Entry } from '../../core/schema/events.ts';
import { stallAsPause } from '../../core/view/status.ts';
import { type DaemonDeps, takesFeatures } from '../deps.ts';
import { listLogsBeyond, recordOwner } from './disk/leftover.ts';
import { listWorkRefs, passedBy, removeRefs } from './disk/refs.ts';
import { rememberVerdicts } from './drift/judging.ts';
import { DriftWatch } from './drift/watch.ts';
import { Notifier } from './notifier.ts';

interface MaintenanceTask {
  readonly name: string;
  /**
   * The loop asks every few seconds, so the answer must be cheap. It must turn false once `run` was tried, even in
   * vain.
   */
  isDue(): boolean | Promise<boolean>;
  run(signal: AbortSignal): Promise<void>;
}

/** While features keep coming, maintenance runs at most this often. */
const BUSY_GAP_MS = 10 * MINUTE_MS;

const KEPT = { logDays: 30, logBytes: 512 * MB, attemptDays: 7 };

/** Runs the daemon's upkeep beside the loop. None of it holds up a job or can end the daemon. */
export class Maintenance {
  private readonly notifier: Notifier;
  private readonly tasks: MaintenanceTask[];
  private readonly closing = new AbortController();
  private round: Promise<void> | null = null;
  private lastRoundAt = Date.now();

  constructor(
    private readonly deps: DaemonDeps,
    private readonly wakeLoop: () => void,
  ) {
    // The owner is recorded at once, since after a move the old name would tell `ctxd clean` that these clones are
    // orphans.
    recordOwner(deps.repo.project);
    this.notifier = new Notifier(deps);
    this.tasks = takesFeatures(deps.mode) ? [new DriftWatch(deps), new Housekeeping(deps)] : [];
    deps.journal.onEntry((entry) => this.notice(entry));
  }

  /** The loop has no job to start. False means that maintenance is under way, and will wake it when that is done. */
  async atRest(): Promise<boolean> {
    if (!this.round && (await this.isAnyDue())) this.startRound();
    if (!this.round) this.notifier.atRest();
    return !this.round;
  }

  /** The journal may have no room for this pause, so people are told without it. */
  reportStall(message: string): void {
    this.deps.warn(message);
    this.notifier.notice({ type: 'paused', ...stallAsPause(message) });
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.round, this.notifier.close()]);
  }

  private notice(entry: Entry): void {
    // The journal goes on when the daemon changes its checkout.
    if (this.closing.signal.aborted) return;
    this.notifier.notice(entry);
    rememberVerdicts(this.deps, entry);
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
      this.wakeLoop();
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

/** Bounds the job logs and the refs of landed features. It never touches unlanded work. */
export class Housekeeping implements MaintenanceTask {
  readonly name = 'Housekeeping';
  private lastRunAt = 0;

  constructor(private readonly deps: Pick<DaemonDeps, 'repo' | 'journal'>) {}

  isDue(): boolean {
    return Date.now() - this.lastRunAt >= HOUR_MS;
  }

  async run(): Promise<void> {
    const { repo, journal } = this.deps;
    this.lastRunAt = Date.now();
    const daysAgo = (days: number): Date => new Date(this.lastRunAt - days * DAY_MS);
    const logs = await listLogsBeyond(repo.project, { writtenAfter: daysAgo(KEPT.logDays), bytes: KEPT.logBytes });
    for (const path of logs) await rm(path, { force: true, recursive: true });

    const cutOff = daysAgo(KEPT.attemptDays);
    if (![...journal.state.features.values()].some((feature) => passedBy(feature, cutOff))) return;
    const spare = (await listWorkRefs(repo, journal.state, cutOff)).filter(({ worth }) => worth === 'spare');
    await removeRefs(repo, spare);
  }
}

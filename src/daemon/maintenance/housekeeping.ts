import { rm } from 'node:fs/promises';
import { DAY_MS, HOUR_MS, MB } from '../../core/limits.ts';
import { logsBeyond } from './disk/logs.ts';
import { passedBy, removeRefs, workRefs } from './disk/refs.ts';
import type { MaintenanceDeps, MaintenanceTask } from './maintenance.ts';

const KEPT = { logDays: 30, logBytes: 512 * MB, attemptDays: 7 };

/** Bounds the job logs and the refs of landed features. It never touches unlanded work. */
export class Housekeeping implements MaintenanceTask {
  readonly name = 'Housekeeping';
  private lastRunAt = 0;

  constructor(private readonly deps: Pick<MaintenanceDeps, 'repo' | 'journal'>) {}

  isDue(): boolean {
    return Date.now() - this.lastRunAt >= HOUR_MS;
  }

  async run(): Promise<void> {
    const { repo, journal } = this.deps;
    this.lastRunAt = Date.now();
    const daysAgo = (days: number): Date => new Date(this.lastRunAt - days * DAY_MS);
    const logs = await logsBeyond(repo.project, { writtenAfter: daysAgo(KEPT.logDays), bytes: KEPT.logBytes });
    for (const path of logs) await rm(path, { force: true });

    const cutOff = daysAgo(KEPT.attemptDays);
    if (![...journal.state.features.values()].some((feature) => passedBy(feature, cutOff))) return;
    const spare = (await workRefs(repo, journal.state, cutOff)).filter(({ worth }) => worth === 'spare');
    await removeRefs(repo, spare);
  }
}

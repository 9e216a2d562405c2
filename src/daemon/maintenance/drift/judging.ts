import { messageOf } from '../../../core/errors.ts';
import { idGenerator } from '../../../core/ids.ts';
import { DAY_MS } from '../../../core/limits.ts';
import type { Entry } from '../../../core/schema/events.ts';
import type { DriftReport } from '../../../drift/report.ts';
import { claimsToJudge, saveVerdicts } from '../../../drift/verdicts.ts';
import type { DaemonDeps } from '../../deps.ts';

/** Saves the verdicts of a job that has ended, whether the daemon or `ctxd drift --agent` asked for them. */
export function rememberVerdicts({ repo, warn }: DaemonDeps, entry: Entry): void {
  if (entry.type !== 'job_finished' || entry.outcome.type !== 'drift_judged') return;
  try {
    saveVerdicts(repo.project.dataDir, entry.outcome.verdicts);
  } catch (error) {
    warn(`The verdicts on drift could not be saved, and work goes on: ${messageOf(error)}`);
  }
}

/** Puts likely findings to an agent. One that gets no verdict waits a day, so that no landing pays for it again. */
export class Judging {
  private readonly askedAt = new Map<string, number>();

  constructor(private readonly deps: DaemonDeps) {}

  isUnderWay(): boolean {
    return this.deps.journal.state.oneOffs.some(({ errand }) => errand.task === 'judge-drift');
  }

  /** Queues one run, if any likely finding is new, and says whether it did. */
  async ask(agent: string, commit: string, reports: readonly DriftReport[]): Promise<boolean> {
    const { journal, mutex } = this.deps;
    const now = Date.now();
    for (const [fingerprint, at] of this.askedAt) if (now - at >= DAY_MS) this.askedAt.delete(fingerprint);
    const claims = claimsToJudge(reports).filter(({ fingerprint }) => !this.askedAt.has(fingerprint));
    if (claims.length === 0) return false;
    for (const { fingerprint } of claims) this.askedAt.set(fingerprint, now);
    await mutex(async () => {
      const errandId = idGenerator(journal.state, 'E')();
      journal.append([{ type: 'errand_queued', errandId, errand: { task: 'judge-drift', agent, commit, claims } }]);
    });
    return true;
  }
}

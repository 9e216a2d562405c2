import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { dayBudgetPause } from '../../core/machine/schedule.ts';
import { hiddenPaths } from '../../core/machine/state.ts';
import type { ExperimentJob } from '../../core/schema/experiment.ts';
import type { ExperimentReport } from '../../core/schema/remote.ts';
import type { JobExecutor, JobOptions } from '../../jobs/execute.ts';
import type { Remote } from '../../jobs/remote.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Queues } from '../../queue/queues.ts';
import type { Mutex } from '../mutex.ts';
import type { TeamSource } from '../team-source.ts';

interface Deps {
  journal: Journal;
  teams: TeamSource;
  executor: JobExecutor;
  queues: Queues;
  remote: Remote | null;
  mutex: Mutex;
}

const STOPPED: ExperimentReport = { trouble: 'The daemon was stopped.', runs: [] };

/**
 * Runs trials and model calls for `ab` and `measure`. They have clones of their own and change no feature, so they are
 * no step of the loop, and the journal only learns what they cost.
 */
export class Experiments {
  private readonly queued = new Map<string, { job: ExperimentJob; take(): Promise<void> }>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: Deps) {}

  /** Remote workers take them all whenever there are any, which leaves this machine to the features. */
  async slots(): Promise<number> {
    return Math.max((await this.deps.remote?.workersOn('lab'))?.length ?? 0, 1);
  }

  run(job: ExperimentJob, callerGone: AbortSignal): Promise<ExperimentReport> {
    const report = this.runAndRecord(
      { ...job, id: `lab-${randomUUID()}` },
      AbortSignal.any([callerGone, this.closing.signal]),
    );
    this.running.add(report);
    return report.finally(() => this.running.delete(report));
  }

  /** What the Worker's queue does with an experiment. A second delivery finds nothing to run. */
  async process({ id }: ExperimentJob): Promise<void> {
    const entry = this.queued.get(id);
    this.queued.delete(id);
    await entry?.take();
  }

  /** After the queue's server has lost its jobs. */
  enqueueAgain(): void {
    for (const { job } of this.queued.values()) this.deps.queues.add('worker', job.id, job).catch(() => {});
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.running);
  }

  private async runAndRecord(job: ExperimentJob, signal: AbortSignal): Promise<ExperimentReport> {
    const { journal, teams, mutex } = this.deps;
    const team = teams.current();
    const overBudget = dayBudgetPause(journal.state, team, new Date());
    if (overBudget) return { trouble: overBudget.message, runs: [] };
    const options = { team, signal, hiddenPaths: hiddenPaths(journal.state) };
    const report = await this.runSomewhere(job, options).catch((error) => ({ trouble: messageOf(error), runs: [] }));
    const usage = report.runs.map((run) => ({ usage: run.usage }));
    if (usage.length > 0) await mutex(async () => journal.append([{ type: 'experiment_ran', runs: usage }]));
    return report;
  }

  private async runSomewhere(job: ExperimentJob, options: JobOptions): Promise<ExperimentReport> {
    const { remote, executor, queues } = this.deps;
    if (options.signal.aborted) return STOPPED;
    if (remote && (await remote.workersOn('lab')).length > 0) {
      const report = (await remote.run('lab', { job, hiddenPaths: options.hiddenPaths }, options.team, options.signal))
        ?.report;
      return report && !('outcome' in report) ? report : STOPPED;
    }
    return new Promise((done, fail) => {
      const withdraw = (): unknown => this.queued.delete(job.id) && done(STOPPED);
      options.signal.addEventListener('abort', withdraw);
      this.queued.set(job.id, { job, take: () => executor.experiment(job, options).then(done, fail) });
      queues.add('worker', job.id, job).catch((error) => this.queued.delete(job.id) && fail(error));
    });
  }
}

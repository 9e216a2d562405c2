import { CtxdError, messageOf } from '../core/errors.ts';
import type { Role } from '../core/schema/agent.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import { type Job, ROLE_OF } from '../core/schema/job.ts';
import { isExperiment, Queued } from '../core/schema/remote.ts';
import type { Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import type { LocalQueue } from '../queue/local-queue.ts';
import { openLocalQueues, type Queues } from '../queue/open.ts';
import { queueUrl } from '../queue/server.ts';
import type { JobExecutor, JobOptions, JobReport, Report } from './execute.ts';
import { RemoteWorkers } from './remote.ts';

interface DispatcherDeps {
  repo: Repository;
  executor: JobExecutor;
  teams: { current(): Team };
  warn(message: string): void;
}

type SendOptions = Omit<JobOptions, 'sink'>;

const RETRY_MS = 15_000;

/** Takes each job through a queue to whoever runs it: this process, or a worker on another machine. */
export class Dispatcher {
  private constructor(
    readonly local: Queues<Role, LocalQueue<Report>>,
    readonly remote: RemoteWorkers | null,
    /** A local job's options hold secrets, so they wait here under its id, and only the job goes to the server. */
    private readonly waiting: Map<string, SendOptions>,
  ) {}

  static async open({ repo, executor, teams, warn }: DispatcherDeps): Promise<Dispatcher> {
    const remote = await RemoteWorkers.open(repo, teams.current(), warn);
    let local: Dispatcher['local'] | undefined;
    try {
      local = await openLocalQueues<Report>(repo.project, queueUrl(teams.current()), warn);
      const waiting = new Map<string, SendOptions>();
      const serve = (queue: LocalQueue<Report>): Promise<void> =>
        queue.serve(async (data) => {
          const job = Queued.parse(data);
          const options = waiting.get(job.id);
          if (!options) throw new CtxdError(`The queue handed out ${job.id}, which this daemon has not sent.`);
          return executor.execute(job, options);
        });
      await Promise.all([...local.byName.values()].map(serve));
      return new Dispatcher(local, remote, waiting);
    } catch (error) {
      await Promise.all([local?.close(), remote?.close()]);
      throw error;
    }
  }

  /** Resolves once the job has ended, and never rejects: a failure on the way is its outcome. */
  send(job: Job, options: SendOptions): Promise<JobReport>;
  send(job: ExperimentJob, options: SendOptions): Promise<Report>;
  async send(job: Job | ExperimentJob, options: SendOptions): Promise<Report> {
    try {
      return (await this.route(job, options)) ?? transientFailure('The job was cancelled.');
    } catch (error) {
      return transientFailure(messageOf(error));
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.local.close(), this.remote?.close()]);
  }

  private async route(job: Job | ExperimentJob, options: SendOptions): Promise<Report | null | undefined> {
    const remoteQueue = await this.remote?.chooseQueue(job);
    if (remoteQueue) return this.remote?.send(remoteQueue, job, options);
    const queue = this.local.byName.get(isExperiment(job) ? 'worker' : ROLE_OF[job.task]);
    this.waiting.set(job.id, options);
    return queue?.send(job, { signal: options.signal }).finally(() => this.waiting.delete(job.id));
  }
}

/** A queue or a network that fails now may well work in a moment. */
function transientFailure(message: string): JobReport {
  const retryAt = new Date(Date.now() + RETRY_MS).toISOString();
  return { outcome: { type: 'trouble', reason: 'infrastructure', message, retryAt }, runs: [] };
}

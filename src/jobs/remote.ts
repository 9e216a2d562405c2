import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { CtxdError, UsageError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import { Activity, type Job, ROLE_OF } from '../core/schema/job.ts';
import {
  answers,
  isExperiment,
  objectsOf,
  type RemoteJob,
  RemoteReply,
  type RemoteRole,
} from '../core/schema/remote.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import type { RemoteView } from '../core/view/status.ts';
import type { Repository } from '../git/repository.ts';
import { Transport } from '../git/transport.ts';
import { fileSink, JobLog } from '../journal/job-log.ts';
import { openRemoteQueues, type Queues } from '../queue/open.ts';
import type { RemoteQueue } from '../queue/remote-queue.ts';
import { queueUrl } from '../queue/server.ts';
import type { JobOptions, Report } from './execute.ts';

/** A daemon and its workers exchange jobs through the queues, and commits through the git remote. */
interface Link {
  queues: Queues<string, RemoteQueue>;
  transport: Transport;
}

/** This queue carries the trials of `ab` and the calls of `measure`. */
const EXPERIMENTS = 'lab';
const LogBatch = z.object({
  jsonl: z.string(),
  raw: z.string(),
  artifacts: z.array(z.object({ name: z.string(), base64: z.string() })).optional(),
});

/** Resolves with null if the team has no shared queue or no git remote, and needs none. */
export async function openLink(
  repo: Repository,
  team: Team,
  roles: readonly RemoteRole[],
  warn: (message: string) => void,
): Promise<Link | null> {
  const url = queueUrl(team);
  if (url === null || team.queue.gitRemote === null) {
    if (team.queue.remoteRoles.length === 0) return null;
    throw new UsageError(`queue.remoteRoles needs queue.url and queue.gitRemote. Set both in ${TEAM_FILE}.`);
  }
  const transport = new Transport(repo, team.queue.gitRemote);
  const repository = team.queue.name ?? (await transport.repositoryName());
  return { transport, queues: await openRemoteQueues({ url, repository, names: [...roles, EXPERIMENTS] }, warn) };
}

/** Sends jobs to workers on other machines. They only ever answer, so the daemon stays the only writer. */
export class RemoteWorkers {
  /** This maps each job that no worker will take to the name of its queue. */
  private readonly unserved = new Map<string, string>();
  private refsWithdrawn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly repo: Repository,
    private readonly link: Link,
    private readonly warn: (message: string) => void,
  ) {}

  static async open(repo: Repository, team: Team, warn: (message: string) => void): Promise<RemoteWorkers | null> {
    const link = await openLink(repo, team, team.queue.remoteRoles, warn);
    await link?.transport.withdrawAll(repo.project.key).catch((error: Error) => warn(error.message));
    return link && new RemoteWorkers(repo, link, warn);
  }

  get isWaiting(): boolean {
    return this.unserved.size > 0;
  }

  async countExperimentWorkers(): Promise<number> {
    return (await this.listWorkers(EXPERIMENTS)).length;
  }

  /** A remote role's job waits for a worker. An experiment goes to one only if one is there. */
  async chooseQueue(job: Job | ExperimentJob): Promise<RemoteQueue | undefined> {
    if (isExperiment(job) && (await this.countExperimentWorkers()) === 0) return undefined;
    return this.link.queues.byName.get(isExperiment(job) ? EXPERIMENTS : ROLE_OF[job.task]);
  }

  async view(): Promise<RemoteView> {
    const queues = [...this.link.queues.byName.keys()];
    const served = await Promise.all(queues.map((queue) => this.listWorkers(queue)));
    const workers = [...new Set(served.flat())].map((name) => ({
      name,
      roles: queues.filter((_, index) => served[index]?.includes(name)),
    }));
    const [waitingFor = null] = this.unserved.values();
    return { workers, waitingFor };
  }

  /** Resolves with the worker's checked report, or with null if the signal came first. */
  async send(queue: RemoteQueue, job: Job | ExperimentJob, options: JobOptions): Promise<Report | null> {
    const { redactor, hiddenPaths, targetBranch, signal } = options;
    const { project } = this.repo;
    const name = `${project.key}-${randomUUID()}`;
    const refs = await this.link.transport.send(name, objectsOf(job));
    const log = new JobLog(fileSink(project, job.id), redactor);
    const onServed = (isServed: boolean): void => {
      if (!isServed && !this.isWaiting) {
        this.warn(`Waiting for a remote ${queue.name}. Run \`ctxd worker\` in another clone.`);
      }
      if (isServed) this.unserved.delete(name);
      else this.unserved.set(name, queue.name);
    };
    try {
      const onProgress = (batch: unknown): void => copyBatch(batch, log);
      const reply = await queue.send({ job, refs, hiddenPaths, targetBranch } satisfies RemoteJob, {
        signal,
        onProgress,
        onServed,
      });
      return reply === null ? null : redactor.prose(checkReply(job, reply));
    } finally {
      this.unserved.delete(name);
      await log.close();
      // The next job need not wait for this push.
      const withdrawn = this.link.transport.withdraw(refs).catch((error: Error) => this.warn(error.message));
      this.refsWithdrawn = Promise.all([this.refsWithdrawn, withdrawn]).then(() => {});
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.refsWithdrawn, this.link.queues.close()]);
  }

  private async listWorkers(name: string): Promise<string[]> {
    const queue = this.link.queues.byName.get(name);
    return queue ? queue.workerNames().catch(() => []) : [];
  }
}

/** What a worker forwards is outside data, and may hold secrets that only this machine knows. */
function copyBatch(batch: unknown, log: JobLog): void {
  const { jsonl = '', raw = '', artifacts = [] } = LogBatch.safeParse(batch).data ?? {};
  for (const line of jsonl.split('\n')) {
    const activity = Activity.safeParse(parseObject(line)).data;
    if (activity) log.report(activity);
  }
  log.raw(Buffer.from(raw));
  for (const { name, base64 } of artifacts) {
    log.keepArtifact(name, Buffer.byteLength(base64, 'base64'), () => Buffer.from(base64, 'base64'));
  }
}

function checkReply(job: Job | ExperimentJob, value: unknown): Report {
  const reply = RemoteReply.safeParse(value).data;
  if (!reply) throw new CtxdError(`A remote worker answered ${job.id} with no result that can be read. It is refused.`);
  const { worker, objects, report } = reply;
  const fitsTask = isExperiment(job) || ('outcome' in report && answers(job, report.outcome));
  if (!fitsTask || objects.join() !== objectsOf(job).join()) {
    throw new CtxdError(`The worker ${worker} answered ${job.id} with a result for another commit. It is refused.`);
  }
  if ('outcome' in report && report.outcome.type === 'trouble') {
    report.outcome.message = `On the worker ${worker}: ${report.outcome.message}`;
  }
  return report;
}

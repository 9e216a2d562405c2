import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { CtxdError, UsageError } from '../core/errors.ts';
import { Redactor } from '../core/redact.ts';
import { Activity } from '../core/schema/job.ts';
import { objectsOf, type RemoteJob, RemoteReply, type SharedQueue } from '../core/schema/remote.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import type { RemoteView } from '../core/view/status.ts';
import type { Repository } from '../git/repository.ts';
import { Transport } from '../git/transport.ts';
import { JobLog } from '../journal/job-log.ts';
import { openShared, type SharedServer } from '../queue/shared.ts';
import { Sender } from '../queue/shared-sender.ts';
import { queueUrl } from '../queue/url.ts';

/** A stretch of a remote job's log, as a `Relay` sends it. */
const LogBatch = z.object({ activity: z.array(Activity), raw: z.string() });

/** The shared queue and the git remote of a team that has both, else null. */
export async function openMeetingPoint(
  repo: Repository,
  team: Team,
  warn: (message: string) => void,
): Promise<{ server: SharedServer; transport: Transport } | null> {
  const url = queueUrl(team);
  if (url === null || team.queue.gitRemote === null) {
    if (team.queue.remoteRoles.length === 0) return null;
    throw new UsageError(`queue.remoteRoles needs queue.url and queue.gitRemote. Set both in ${TEAM_FILE}.`);
  }
  const transport = new Transport(repo, team.queue.gitRemote);
  const name = team.queue.name ?? (await transport.repositoryName());
  return { transport, server: await openShared({ url, name, onError: ({ message }) => warn(message) }) };
}

/** The daemon's way to workers on other machines. It stays the only writer: they only ever answer. */
export class Remote {
  private readonly senders = new Map<SharedQueue, Sender>();
  private readonly unserved = new Map<string, SharedQueue>();
  private readonly tidying = new Set<Promise<void>>();

  private constructor(
    private readonly repo: Repository,
    private readonly server: SharedServer,
    private readonly transport: Transport,
    queues: SharedQueue[],
    private readonly warn: (message: string) => void,
  ) {
    for (const queue of queues) this.senders.set(queue, new Sender(server, queue));
  }

  static async open(repo: Repository, team: Team, warn: (message: string) => void): Promise<Remote | null> {
    const point = await openMeetingPoint(repo, team, warn);
    if (!point) return null;
    await point.transport.withdrawAll(repo.project.key).catch((error: Error) => warn(error.message));
    return new Remote(repo, point.server, point.transport, [...team.queue.remoteRoles, 'lab'], warn);
  }

  serves(role: string): role is SharedQueue {
    return this.senders.has(role as SharedQueue);
  }

  /** A job is queued that no worker will take. */
  get isWaiting(): boolean {
    return this.unserved.size > 0;
  }

  async workersOn(queue: SharedQueue): Promise<string[]> {
    return (
      (await this.senders
        .get(queue)
        ?.workers()
        .catch(() => [])) ?? []
    );
  }

  async view(): Promise<RemoteView> {
    const workers = new Map<string, string[]>();
    const served = await Promise.all(
      [...this.senders.keys()].map(async (queue) => ({ queue, names: await this.workersOn(queue) })),
    );
    for (const { queue, names } of served) {
      for (const name of names) workers.set(name, [...(workers.get(name) ?? []), queue]);
    }
    const [waitingFor = null] = this.unserved.values();
    return { workers: [...workers].map(([name, roles]) => ({ name, roles })), waitingFor };
  }

  /** Resolves with the worker's checked reply, or with null if the signal came first. */
  async run(
    queue: SharedQueue,
    { job, hiddenPaths }: Omit<RemoteJob, 'refs'>,
    team: Team,
    signal: AbortSignal,
  ): Promise<RemoteReply | null> {
    const { project } = this.repo;
    const name = `${project.key}-${randomUUID()}`;
    const objects = objectsOf(job);
    const refs = await this.transport.send(name, objects);
    const redactor = new Redactor(process.env, team);
    const log = new JobLog(project, job.id, redactor);
    const onProgress = (value: unknown): void => {
      const { activity = [], raw = '' } = LogBatch.safeParse(value).data ?? {};
      for (const each of activity) log.report(each);
      log.raw(Buffer.from(raw));
    };
    const onUnserved = (unserved: boolean): void => {
      if (unserved && !this.isWaiting) {
        this.warn(`Waiting for a remote ${queue}. Run \`ctxd worker\` in another clone.`);
      }
      if (unserved && !signal.aborted) this.unserved.set(name, queue);
      else this.unserved.delete(name);
    };
    try {
      const remoteJob: RemoteJob = { job, refs, hiddenPaths };
      const value = await this.senders.get(queue)?.send(name, remoteJob, { signal, onProgress, onUnserved });
      if (value === null) return null;
      const reply = RemoteReply.safeParse(value).data;
      if (reply?.objects.join() === objects.join()) return redactor.prose(reply);
      throw new CtxdError(
        `A remote worker answered ${job.id} with a result for another commit, or with none. It is refused.`,
      );
    } finally {
      log.close();
      this.unserved.delete(name);
      const tidied = this.transport.withdraw(refs).catch((error: Error) => this.warn(error.message));
      this.tidying.add(tidied);
      void tidied.then(() => this.tidying.delete(tidied));
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.tidying, ...[...this.senders.values()].map((sender) => sender.close())]);
    this.server.client.disconnect();
  }
}

import { hostname } from 'node:os';
import { messageOf, UsageError } from '../../core/errors.ts';
import { Redactor } from '../../core/redact.ts';
import {
  isExperiment,
  objectsOf,
  RemoteJob,
  type RemoteReply,
  type RemoteRole,
  type SharedQueue,
} from '../../core/schema/remote.ts';
import { TEAM_FILE, type Team } from '../../core/team.ts';
import { clearScratchFolders } from '../../experiments/scratch.ts';
import type { Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import type { Transport } from '../../git/transport.ts';
import { JobExecutor } from '../../jobs/execute.ts';
import { openMeetingPoint } from '../../jobs/remote.ts';
import { infrastructureOutcome } from '../../jobs/roles.ts';
import { type Receiving, receive } from '../../queue/shared-receiver.ts';
import { createMutex } from '../mutex.ts';
import { sandboxNotice } from '../notices.ts';
import { takeOver } from '../recovery.ts';
import { TeamSource } from '../team-source.ts';
import { LogForwarder } from './log-forwarder.ts';
import { claimSlot } from './slots.ts';

interface WorkerOptions {
  name?: string;
  roles?: RemoteRole[];
  lockSeconds: number;
  signal: AbortSignal;
  say(line: string): void;
}

/** Serves a daemon elsewhere from this clone, until the signal. It never writes a journal. */
export async function runRemoteWorker(clone: Project, options: WorkerOptions): Promise<void> {
  const { say, signal, lockSeconds } = options;
  const teams = new TeamSource(clone.root, say);
  const team = teams.current();
  const { project, lock } = claimSlot(clone);
  const repo = new Repository(project);
  const closers: (() => unknown)[] = [() => lock.release(), () => repo.close(), () => clearScratchFolders(project)];
  try {
    await takeOver(project, say);
    const executor = new JobExecutor(repo);
    const sandbox = sandboxNotice(await executor.whyUnsandboxed(team));
    const point = await openMeetingPoint(repo, team, say);
    if (!point) {
      throw new UsageError(`A worker needs queue.url and queue.gitRemote in ${TEAM_FILE}, the same as its daemon has.`);
    }
    closers.push(() => point.server.client.disconnect());

    // Redis allows no space in a client's name.
    const workerName = (options.name ?? `${hostname()}-${process.pid}`).replace(/[^!-~]|:/g, '-');
    const mutex = createMutex();
    const serve = (data: unknown, receiving: Receiving): Promise<RemoteReply> =>
      mutex(async () => {
        const remoteJob = RemoteJob.parse(data);
        say(`${remoteJob.job.id}  ${remoteJob.job.task} starts`);
        const report = await executeRemoteJob(
          remoteJob,
          { executor, transport: point.transport, team: teams.current() },
          receiving,
        );
        say(`${remoteJob.job.id}  ${remoteJob.job.task} ${receiving.signal.aborted ? 'was withdrawn' : 'is done'}`);
        return { worker: workerName, objects: objectsOf(remoteJob.job), report };
      });
    const queues: SharedQueue[] = [...(options.roles ?? team.queue.remoteRoles), 'lab'];
    const stops = await Promise.all(
      queues.map((queue) => receive(point.server, queue, { workerName, lockSeconds, process: serve })),
    );
    closers.push(() => Promise.all(stops.map((stop) => stop())));
    say(
      `${sandbox}\nWorker ${workerName} serves ${queues.join(', ')} from ${point.server.address}. Ctrl-C hands its job back.`,
    );
    if (!signal.aborted) await new Promise((done) => signal.addEventListener('abort', done));
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

async function executeRemoteJob(
  { job, refs, hiddenPaths }: RemoteJob,
  { executor, transport, team }: { executor: JobExecutor; transport: Transport; team: Team },
  { signal, progress }: Receiving,
): Promise<RemoteReply['report']> {
  const log = new LogForwarder(progress, new Redactor(process.env, team));
  try {
    await transport.receive(refs);
    const options = { team, hiddenPaths, signal, log };
    return await (isExperiment(job) ? executor.experiment(job, options) : executor.run(job, options));
  } catch (error) {
    return isExperiment(job)
      ? { trouble: messageOf(error), runs: [] }
      : { outcome: infrastructureOutcome(error), runs: [] };
  } finally {
    await log.flush();
  }
}

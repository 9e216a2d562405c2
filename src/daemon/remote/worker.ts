import { hostname } from 'node:os';
import { CtxdError, UsageError } from '../../core/errors.ts';
import { objectsOf, RemoteJob, type RemoteReply, type RemoteRole } from '../../core/schema/remote.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { clearScratchFolders } from '../../experiments/scratch.ts';
import type { Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { JobExecutor } from '../../jobs/execute.ts';
import { openLink } from '../../jobs/remote.ts';
import { failureOutcome } from '../../jobs/roles.ts';
import { forwardingSink } from '../../journal/job-log.ts';
import { KeepAwake } from '../../process/keep-awake.ts';
import type { Handler } from '../../queue/role-queue.ts';
import { loadRedactor } from '../../secrets/known.ts';
import { createMutex } from '../deps.ts';
import { sandboxNotice } from '../notices.ts';
import { takeOver } from '../recovery.ts';
import { TeamSource } from '../team-source.ts';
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
  const teams = await TeamSource.open(clone, null, say);
  const team = teams.current();
  const { project, lock } = claimSlot(clone);
  const repo = new Repository(project);
  const closers: (() => unknown)[] = [() => lock.release(), () => repo.close(), () => clearScratchFolders(project)];
  try {
    await takeOver(project, say);
    const executor = new JobExecutor(repo);
    const untrusted = await executor.whyUntrusted(team);
    if (untrusted !== null) throw new CtxdError(untrusted);
    const sandbox = sandboxNotice(await executor.whyUnsandboxed(team), team);
    await executor.stopLeftServices(team);
    const link = await openLink(repo, team, options.roles ?? team.queue.remoteRoles, say);
    if (!link) {
      throw new UsageError(`A worker needs queue.url and queue.gitRemote in ${TEAM_FILE}, the same as its daemon has.`);
    }
    const { queues, transport } = link;
    closers.push(queues.close);

    // Redis allows no space in a client's name.
    const name = (options.name ?? `${hostname()}-${process.pid}`).replace(/[^!-~]|:/g, '-');
    const mutex = createMutex();
    const awake = new KeepAwake();
    const handle: Handler<RemoteReply> = (data, { signal, progress }) =>
      mutex(async () => {
        const { job, refs, ...given } = RemoteJob.parse(data);
        say(`${job.id}  ${job.task} starts`);
        awake.hold();
        // A worker has no journal. Files that its last job left go under their ref, or this job reports them.
        await executor.saveLeftFiles(teams.current(), () => {});
        const report = await transport.receive(refs).then(
          async () => {
            const team = await teams.refresh();
            const redactor = await loadRedactor(project, team);
            return executor.execute(job, { ...given, team, redactor, signal, sink: forwardingSink(progress) });
          },
          (error) => ({ outcome: failureOutcome(error), runs: [] }),
        );
        if ('outcome' in report && report.outcome.type === 'trouble' && report.outcome.reason === 'untrusted') {
          report.outcome.message = `On the worker ${name}: ${report.outcome.message} Then run \`ctxd resume\` here.`;
        }
        say(`${job.id}  ${job.task} ${signal.aborted ? 'was withdrawn' : 'is done'}`);
        return { worker: name, objects: objectsOf(job), report };
      }).finally(() => awake.release());
    await Promise.all([...queues.byName.values()].map((queue) => queue.serve(handle, { name, lockSeconds })));
    const served = [...queues.byName.keys()].join(', ');
    say(`${sandbox}\nWorker ${name} serves ${served} from ${queues.description}. Ctrl-C hands its job back.`);
    if (!signal.aborted) await new Promise((done) => signal.addEventListener('abort', done));
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

import { CtxdError, UsageError } from '../core/errors.ts';
import { connect } from '../daemon/rpc/connection.ts';
import type { Answers, Request } from '../daemon/rpc/protocol.ts';
import { reachWriter } from '../daemon/rpc/submit.ts';
import type { JobPool } from '../experiments/pool.ts';
import { clearScratchFolders } from '../experiments/scratch.ts';
import type { Project } from '../files/project.ts';
import { confirm, interruptible } from './terminal/input.ts';

/** Returns only if the user agrees, by the flag or at the terminal. */
export async function agreeToSpend(question: string, yes: boolean | undefined): Promise<void> {
  if (yes || (await confirm(question))) return;
  throw new UsageError('Nothing was run. Add --yes to go ahead without being asked.');
}

/** Runs an experiment's jobs through the daemon's queues, until they are done or Ctrl-C. */
export function runWithPool<Value>(
  project: Project,
  work: (pool: JobPool, signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  return interruptible((signal) =>
    withLab(project, signal, (pool) => work(pool, signal)).finally(() => clearScratchFolders(project)),
  );
}

/** Gives an experiment the daemon's queues. If no daemon runs, this process is one for that long, and takes no features. */
async function withLab<Value>(
  project: Project,
  signal: AbortSignal,
  work: (lab: JobPool) => Promise<Value>,
): Promise<Value> {
  const ask = async <Op extends Request['op']>(request: Request & { op: Op }): Promise<Answers[Op]> => {
    const connection = signal.aborted ? null : await connect(project);
    if (!connection) throw new CtxdError(signal.aborted ? 'Interrupted.' : 'The daemon was stopped.');
    // Hanging up is what withdraws a job.
    signal.addEventListener('abort', connection.close);
    return connection.ask<Op>(request).finally(() => {
      signal.removeEventListener('abort', connection.close);
      connection.close();
    });
  };
  const lab: JobPool = {
    slots: () => ask({ op: 'slots' }).catch(() => 1),
    run: (job) =>
      ask({ op: 'experiment', job }).catch((error: Error) => ({
        trouble: signal.aborted ? 'Interrupted.' : error.message,
        runs: [],
      })),
  };

  const writer = await reachWriter(project);
  if ('connection' in writer) {
    writer.connection.close();
    return work(lab);
  }
  const { runDaemon } = await import('../daemon/daemon.ts');
  const finished = new AbortController();
  let daemon: Promise<unknown> = Promise.resolve();
  await new Promise<void>((onReady, fail) => {
    daemon = runDaemon(project, writer.lock, { mode: 'lab', signal: finished.signal, onReady }).catch(fail);
  });
  try {
    return await work(lab);
  } finally {
    finished.abort();
    await daemon;
  }
}

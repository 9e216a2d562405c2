import { CtxdError } from '../../core/errors.ts';
import type { JobPool } from '../../experiments/pool.ts';
import type { Project } from '../../files/project.ts';
import { connect } from './connection.ts';
import type { Answers, Request } from './protocol.ts';
import { reachWriter } from './submit.ts';

/** Gives an experiment the daemon's queues. If no daemon runs, this process is one for that long, and takes no features. */
export async function withLab<Value>(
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
  const { runDaemon } = await import('../daemon.ts');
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

import { CtxdError } from '../../core/errors.ts';
import type { Entry, OneOffJob } from '../../core/schema/events.ts';
import type { Project } from '../../files/project.ts';
import { followJournal } from '../../journal/read.ts';
import { observe } from './observe.ts';
import { reachWriter, submit } from './submit.ts';

export interface OneOffOptions {
  /** Aborting it withdraws the job. */
  signal: AbortSignal;
  onEntry(entry: Entry): void;
  onNotice(message: string): void;
}

/** Queues a one-off job and waits for its end. If no daemon runs, this process is one for that long, and takes no features. */
export async function runOneOff(project: Project, oneOff: OneOffJob, options: OneOffOptions): Promise<Entry[]> {
  const { ids, from, warnings } = await submit(project, { op: 'errand', errand: oneOff });
  const [id = ''] = ids;
  for (const warning of warnings) options.onNotice(`warning: ${warning}`);
  const { job } = (await observe(project)).state;
  if (job && job.errandId !== id) {
    options.onNotice(`${id} waits for the workspace: ${job.featureId ?? job.errandId} is in its ${job.task} step.`);
  }
  const isOurs = (write: Entry[]): boolean => write.some((entry) => 'errandId' in entry && entry.errandId === id);

  const entries: Entry[] = [];
  let stopFollowing = (): void => {};
  const ended = new Promise<void>((done) => {
    stopFollowing = followJournal(project, from, (write) => {
      if (!isOurs(write)) return;
      for (const entry of write) options.onEntry(entry);
      entries.push(...write);
      if (write.some(({ type }) => type === 'errand_ended')) done();
    });
  });
  const aborted = new Promise<void>((done) => {
    if (options.signal.aborted) done();
    options.signal.addEventListener('abort', () => done());
  });
  try {
    await serveUntil(project, id, Promise.race([ended, aborted]), options.signal);
    if (!options.signal.aborted) await ended;
  } catch (error) {
    await submit(project, { op: 'cancel_errand', id });
    throw error;
  } finally {
    stopFollowing();
  }
  if (!options.signal.aborted) return entries;
  await submit(project, { op: 'cancel_errand', id });
  if (oneOff.task === 'undo')
    throw new CtxdError(`Interrupted. ${id} is withdrawn, unless it had landed. See \`ctxd status\`.`);
  throw new CtxdError(
    `Interrupted. ${id} is withdrawn; any files that its agent changed are under refs/ctxd/errands/.`,
  );
}

async function serveUntil(project: Project, id: string, settled: Promise<void>, signal: AbortSignal): Promise<void> {
  const isQueued = async (): Promise<boolean> =>
    (await observe(project)).state.oneOffs.some((queued) => queued.id === id);
  const writer = await reachWriter(project);
  if ('lock' in writer) {
    const { runDaemon } = await import('../daemon.ts');
    await runDaemon(project, writer.lock, { mode: 'one-off', signal });
  } else {
    await Promise.race([settled, writer.connection.closed]);
    writer.connection.close();
    // That daemon ended first, as one that `ctxd run` or another command started will.
    if (!signal.aborted && (await isQueued())) return serveUntil(project, id, settled, signal);
  }
  if (!signal.aborted && (await isQueued())) {
    throw new CtxdError(`The daemon was stopped before ${id} was done. Run the command again.`);
  }
}

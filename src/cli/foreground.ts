import { CtxdError } from '../core/errors.ts';
import type { State } from '../core/machine/state.ts';
import { type DaemonOptions, runDaemon } from '../daemon/daemon.ts';
import type { Mode } from '../daemon/deps.ts';
import { reachWriter } from '../daemon/rpc/submit.ts';
import type { Project } from '../files/project.ts';
import { interruptible } from './terminal/input.ts';
import { warn } from './terminal/output.ts';
import { printStep } from './text/activity.ts';

/** Runs the daemon in this terminal, printing a line for each step. */
export function runInForeground(project: Project, mode: Mode): Promise<State> {
  const onReady = (): unknown =>
    mode === 'start' && warn(`ctxd is running (pid ${process.pid}). Ctrl-C stops it and keeps the work.`);
  return runAlone(project, { mode, onEntry: printStep, onNotice: warn, onReady });
}

/** Becomes the repository's one daemon, or fails. */
export async function runAlone(project: Project, options: Omit<DaemonOptions, 'signal'>): Promise<State> {
  const writer = await reachWriter(project);
  if ('lock' in writer) return interruptible((signal) => runDaemon(project, writer.lock, { ...options, signal }));
  writer.connection.close();
  throw new CtxdError(
    `A daemon is already running here (pid ${writer.connection.pid}). See \`ctxd status\`, or end it with \`ctxd stop\`.`,
  );
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError, UsageError } from '../../core/errors.ts';
import type { Command } from '../../core/schema/command.ts';
import { CLONE_MARK, jobMarker, type Project } from '../../files/project.ts';
import type { Lock } from '../../journal/lock.ts';
import { isDescendantOf, processRow } from '../../process/tree.ts';
import { type Address, type Connection, connect, readAddress } from './connection.ts';
import type { Acknowledgement } from './protocol.ts';

const TIMEOUT_MS = 120_000;

/** Gives a command to the daemon if one runs, else applies it here. When it returns, the command is on disk. */
export async function submit(project: Project, command: Command): Promise<Acknowledgement> {
  const writer = await reachWriter(project);
  if ('lock' in writer) return (await import('../commands/handle.ts')).handleAlone(project, writer.lock, command);
  try {
    return await writer.connection.ask({ op: 'command', command, root: project.root, env: process.env });
  } finally {
    writer.connection.close();
  }
}

/** Gets the daemon or the lock. Whoever holds the lock without answering is another command, or a daemon starting. */
export async function reachWriter(project: Project): Promise<{ connection: Connection } | { lock: Lock }> {
  assertNotInJob(project);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  while (!timeout.aborted) {
    const connection = await connect(project, timeout);
    if (connection) return { connection };
    const lock = (await import('../../journal/lock.ts')).tryLock(project);
    if (lock) return { lock };
    await sleep(10 + Math.random() * 30);
  }
  const daemon = livingDaemon(project);
  const next = daemon
    ? `If the daemon was suspended, run \`kill -CONT ${daemon.pid}\`. \`kill -9 ${daemon.pid}\` loses no work either.`
    : 'End the other ctxd command that runs here, then try again.';
  throw new CtxdError(`Another ctxd holds this repository's journal and does not answer. Nothing was changed. ${next}`);
}

/** An agent must not approve its own edits or rewrite its own feature. */
export function assertNotInJob(project: Project): void {
  const daemon = livingDaemon(project);
  const underDaemon = daemon !== null && isDescendantOf(daemon.pid);
  if (!underDaemon && !process.env[jobMarker(project)] && !existsSync(join(project.commonDir, CLONE_MARK))) return;
  throw new UsageError(
    'ctxd refuses changes from inside one of its own jobs. A person must run this in their own checkout.',
  );
}

/** The start time tells it from a process that has since been given its pid. */
export function livingDaemon(project: Project): Address | null {
  const daemon = readAddress(project);
  return daemon && processRow(daemon.pid)?.startedAt === daemon.startedAt ? daemon : null;
}

import { connect as connectTo, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CtxdError, UsageError } from '../../core/errors.ts';
import type { Project } from '../../files/project.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';
import type { Answers, Greeting, Request, Response } from './protocol.ts';

export interface Connection extends Greeting {
  ask<Op extends Request['op']>(request: Request & { op: Op }): Promise<Answers[Op]>;
  /** This settles when either side closes. A daemon closes an idle connection only as it ends. */
  closed: Promise<void>;
  close(): void;
}

/**
 * The last daemon to start here left this address. It may be long gone: only an answer on its socket shows that it
 * runs.
 */
export interface Address extends Project {
  pid: number;
  /** The start time, in clock ticks, tells the daemon from a later process with the same pid. */
  startedAt: number | null;
  /** The path is recorded because a shell and a service may disagree about XDG_RUNTIME_DIR. */
  socket: string;
}

/** Returns a function that gives the socket's next line, or null once it has closed or failed. */
export function readLines(socket: Socket): () => Promise<string | null> {
  const reader = createInterface({ input: socket, crlfDelay: Infinity }).on('error', () => {});
  socket.once('close', () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  return () =>
    lines.next().then(
      ({ value }) => value ?? null,
      () => null,
    );
}

/** Resolves with null when no daemon runs for this repository. `signal` gives up on one that is too busy to greet. */
export async function connect(project: Project, signal?: AbortSignal): Promise<Connection | null> {
  const address = readAddress(project);
  // A copy of a repository holds the original's address.
  if (address?.commonDir !== project.commonDir) return null;
  const socket = connectTo({ path: address.socket }).on('error', () => {});
  const closed = new Promise<void>((done) => socket.once('close', () => done()));
  const nextLine = readLines(socket);
  const giveUp = (): unknown => socket.destroy();
  signal?.addEventListener('abort', giveUp);
  const greeting = await nextLine();
  signal?.removeEventListener('abort', giveUp);
  if (greeting === null) return null;

  return {
    ...(JSON.parse(greeting) as Greeting),
    closed,
    close: () => socket.destroy(),
    async ask<Op extends Request['op']>(request: Request & { op: Op }): Promise<Answers[Op]> {
      socket.write(`${JSON.stringify(request)}\n`);
      const line = await nextLine();
      if (line === null) {
        throw new CtxdError('The daemon ended before it answered. See `ctxd status` for what it had done.');
      }
      const response: Response = JSON.parse(line);
      if ('error' in response) throw new (response.usage ? UsageError : CtxdError)(response.error);
      return response.value as Answers[Op];
    },
  };
}

export function readAddress(project: Project): Address | null {
  try {
    return JSON.parse(readIfPresent(addressPath(project)) ?? 'null');
  } catch {
    return null;
  }
}

export function writeAddress(address: Address): void {
  replaceFile(addressPath(address), JSON.stringify(address));
}

function addressPath(project: Project): string {
  return join(project.dataDir, 'daemon.json');
}

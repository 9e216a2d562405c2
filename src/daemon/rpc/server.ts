import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { checked } from '../../files/data.ts';
import { readLines } from './connection.ts';
import { type Greeting, Request, type Response } from './protocol.ts';

export interface ControlServer {
  /** Takes no more connections, and waits until every request that may be on its way is answered. */
  drain(): Promise<void>;
  /** Tells those who wait for the daemon's end that it has come. */
  hangUp(): void;
}

type Handler = (request: Request, callerGone: AbortSignal) => Promise<unknown>;

const REQUEST_GRACE_MS = 1000;
const SOCKET_CHECK_MS = 2000;

/** Only the holder of the journal's lock may call this, since it replaces the socket. */
export async function listen(path: string, greeting: () => Greeting, handle: Handler): Promise<ControlServer> {
  const sockets = new Set<Socket>();
  const unheard = new Set<Promise<unknown>>();
  const answering = new Set<Promise<unknown>>();
  const track = <Value>(set: Set<Promise<unknown>>, work: Promise<Value>): Promise<Value> => {
    set.add(work);
    return work.finally(() => set.delete(work));
  };

  const server = createServer(async (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    socket.write(`${JSON.stringify(greeting())}\n`);
    const line = await track(unheard, readLines(socket)());
    if (line !== null) await track(answering, respond(socket, line, handle));
  });
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  const socketCheck = setInterval(() => restoreSocket(server, path), SOCKET_CHECK_MS).unref();
  server.on('error', () => {});

  return {
    async drain() {
      clearInterval(socketCheck);
      server.close();
      await Promise.race([Promise.all(unheard), once(AbortSignal.timeout(REQUEST_GRACE_MS), 'abort')]);
      while (answering.size > 0) await Promise.all(answering);
      for (const socket of sockets) socket.pause();
    },
    hangUp() {
      for (const socket of sockets) socket.destroySoon();
    },
  };
}

/** Logging out removes XDG_RUNTIME_DIR, and cleaners empty /tmp. Without its socket nobody could reach the daemon. */
function restoreSocket(server: Server, path: string): void {
  if (existsSync(path)) return;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    server.close().listen(path);
  } catch {
    // Only the next login can make that folder again.
  }
}

async function respond(socket: Socket, line: string, handle: Handler): Promise<void> {
  const gone = new AbortController();
  socket.once('close', () => gone.abort());
  let response: Response;
  try {
    response = { value: await handle(checked(Request, JSON.parse(line), 'The request'), gone.signal) };
  } catch (error) {
    response = { error: messageOf(error), usage: error instanceof UsageError };
  }
  socket.write(`${JSON.stringify(response)}\n`);
}

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { messageOf, UsageError } from '../core/errors.ts';
import { checked } from '../files/data.ts';
import { type Greeting, Request, type Response } from './protocol.ts';
import { socketLines } from './socket-lines.ts';

export interface ControlServer {
  /** Takes no more connections, and waits until every request that may be on its way is answered. */
  drain(): Promise<void>;
  /** Tells those who wait for the daemon's end that it has come. */
  hangUp(): void;
}

const REQUEST_GRACE_MS = 1000;

/** Only the holder of the journal's lock may call this, since it replaces the socket. */
export async function listen(
  path: string,
  greeting: () => Greeting,
  handle: (request: Request) => Promise<unknown>,
): Promise<ControlServer> {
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
    const line = await track(unheard, socketLines(socket)());
    if (line !== null) await track(answering, respond(socket, line, handle));
  });
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');

  return {
    async drain() {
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

async function respond(socket: Socket, line: string, handle: (request: Request) => Promise<unknown>): Promise<void> {
  let response: Response;
  try {
    response = { value: await handle(checked(Request, JSON.parse(line), 'The request')) };
  } catch (error) {
    response = { error: messageOf(error), usage: error instanceof UsageError };
  }
  socket.write(`${JSON.stringify(response)}\n`);
}

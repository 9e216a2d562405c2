import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** Returns a function that gives the socket's next line, or null once it has closed or failed. */
export function socketLines(socket: Socket): () => Promise<string | null> {
  const reader = createInterface({ input: socket, crlfDelay: Infinity }).on('error', () => {});
  socket.once('close', () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  return () =>
    lines.next().then(
      ({ value }) => value ?? null,
      () => null,
    );
}

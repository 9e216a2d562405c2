import type { Redis } from 'ioredis';
import { connectToUrl } from './connect.ts';
import { REPEAT_ERROR_MS } from './server.ts';

/** Where a daemon and its workers on other machines meet. */
interface SharedSettings {
  url: string;
  /** Tells this repository from the others on the server. */
  name: string;
  onError(error: Error): void;
}

export interface SharedServer {
  client: Redis;
  /** Without the password. */
  address: string;
  /** What BullMQ's classes take. */
  options: { connection: Redis; prefix: string; skipVersionCheck: true };
  /** A job runs only while its daemon keeps this key alive, so that none outlasts a cancel or a crash. */
  wantedKey(jobId: string): string;
  report(error: Error): void;
}

export async function openShared({ url, name, onError }: SharedSettings): Promise<SharedServer> {
  const { client, address } = await connectToUrl(url);
  client.setMaxListeners(0);
  const prefix = `ctxd:shared:${name}`;
  let toldAt = -Infinity;
  return {
    client,
    address,
    options: { connection: client, prefix, skipVersionCheck: true },
    wantedKey: (jobId) => `${prefix}:wanted:${jobId}`,
    // Only the message, since a Redis error holds its command, and that may be AUTH.
    report({ message }) {
      if (performance.now() - toldAt < REPEAT_ERROR_MS) return;
      toldAt = performance.now();
      onError(new Error(`The queue at ${address}: ${message}`));
    },
  };
}

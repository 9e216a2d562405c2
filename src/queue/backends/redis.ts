import { createRedisBackend } from 'bullmq';
import type { Redis } from 'ioredis';
import { connect, connectToUrl } from '../connect.ts';
import type { QueueOptions } from '../queues.ts';
import type { Server } from '../server.ts';
import type { PrivateServer } from './private-server.ts';

export async function openUrl(url: string, options: QueueOptions): Promise<Server> {
  const { client, address } = await connectToUrl(url);
  return serverOn(client, address, options);
}

export async function openPrivate(own: PrivateServer, options: QueueOptions): Promise<Server> {
  await own.ready;
  const client = await connect(own.socket);
  const server = serverOn(client, own.description, options);
  const close = async (): Promise<void> => {
    // A signal alone is noticed only on the server's next tick, up to 100 ms later. The command has no reply.
    client.shutdown('NOSAVE').catch(() => {});
    await Promise.all([server.close(), own.stop()]);
  };
  return { ...server, close };
}

function serverOn(client: Redis, description: string, { name, onLost }: QueueOptions): Server {
  // Every queue and worker listens to this one connection.
  client.setMaxListeners(0);
  // It is ready now, so this is a reconnection, perhaps to a server that has forgotten everything.
  client.on('ready', onLost);
  // The version check prints warnings on the console, once for each connection.
  const shared = { connection: client, prefix: `ctxd:${name}`, skipVersionCheck: true };
  return {
    backend: 'redis',
    description,
    createBackend: (queue, options, needs) => createRedisBackend(queue, { ...options, ...shared }, needs),
    close: async () => client.off('ready', onLost).disconnect(),
  };
}

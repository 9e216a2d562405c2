import { createRedisBackend } from 'bullmq';
import { Redis } from 'ioredis';
import { CtxdError, messageOf, UsageError } from '../../core/errors.ts';
import { type Server, withTimeout } from '../server.ts';
import type { PrivateServer } from './private-server.ts';

export interface RedisServer extends Server {
  client: Redis;
}

const RECONNECT_STEP_MS = 50;
const SLOWEST_RECONNECT_MS = 2000;
/** An idle worker blocks for far less. Only a dead link, as after a change of network, is silent this long. */
const SILENCE_MS = 30_000;
const DATABASE_PATH = /^(\/\d*)?$/;

export async function openUrl(text: string, prefix: string): Promise<RedisServer> {
  const url = parseUrl(text);
  const address = `${url.protocol}//${url.host}${url.pathname}`;
  try {
    const client = await connect(url.href);
    await assertNoCluster(client, prefix);
    return asServer(client, address, prefix);
  } catch (error) {
    // Only the message is kept: the error itself holds the AUTH command with its arguments.
    const cause = messageOf(error).replace(/\.$/, '');
    throw new CtxdError(`Cannot use the queue at ${address}: ${cause}. Check queue.url, then run \`ctxd doctor\`.`);
  }
}

/** A cluster answers PING, and a proxy in front of one hides it from INFO, so this asks for keys of two slots. */
async function assertNoCluster(client: Redis, prefix: string): Promise<void> {
  const refusal = await withTimeout(client.exists(`${prefix}:a`, `${prefix}:b`)).then(() => '', messageOf);
  if (!/^(CROSSSLOT|CLUSTERDOWN|MOVED)\b/.test(refusal)) return;
  client.disconnect();
  throw new CtxdError('it is a Redis Cluster, and ctxd needs a single server, with cluster mode off');
}

export async function openPrivate(own: PrivateServer, prefix: string): Promise<Server> {
  await own.ready;
  const server = asServer(await connect(own.socket), own.description, prefix);
  const close = async (): Promise<void> => {
    // A signal alone is noticed only on the server's next tick, up to 100 ms later. The command has no reply.
    server.client.shutdown('NOSAVE').catch(() => {});
    await Promise.all([server.close(), own.stop()]);
  };
  return { ...server, close };
}

function asServer(client: Redis, description: string, prefix: string): RedisServer {
  // Every queue and worker listens to this one connection.
  client.setMaxListeners(0);
  return {
    backend: 'redis',
    description,
    client,
    // The version check prints warnings on the console, once for each connection.
    options: { connection: client, prefix, skipVersionCheck: true },
    createBackend: createRedisBackend,
    close: async () => client.disconnect(),
  };
}

/** Connects to a URL or a socket's path. The first failure is final; once connected, it reconnects for ever. */
async function connect(target: string): Promise<Redis> {
  const client = new Redis(target, {
    lazyConnect: true,
    // BullMQ's workers refuse any other value.
    maxRetriesPerRequest: null,
    // A server that lacks protocol 3 repeats the handshake, password included, in its error.
    protocol: 2,
    retryStrategy: (times) => Math.min(times * RECONNECT_STEP_MS, SLOWEST_RECONNECT_MS),
    socketTimeout: SILENCE_MS,
    // The default keeps the process alive for two seconds when the server does not close its end.
    disconnectTimeout: 0,
  });
  // `connect` itself only ever says "Connection is closed"; the cause comes as an event.
  const refused = new Promise<never>((_, fail) => client.on('error', fail));
  const answered = client.connect().then(() => client.ping());
  try {
    await withTimeout(Promise.race([refused, answered]));
    return client;
  } catch (error) {
    client.disconnect();
    throw error;
  }
}

/** A password with a bare `/`, `?` or `#` spills into the host and the path, so a bad URL is never shown. */
function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  const isRedis = url?.protocol === 'redis:' || url?.protocol === 'rediss:';
  if (isRedis && url.host && DATABASE_PATH.test(url.pathname) && !`${url.search}${url.hash}`.includes('@')) return url;
  throw new UsageError(
    'queue.url must look like redis://:password@host:6379/0 (or rediss://), with any / ? # or % in the password ' +
      'percent-encoded. Correct it, then run `ctxd doctor`.',
  );
}

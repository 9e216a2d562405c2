import { messageOf, UsageError } from '../core/errors.ts';
import { ROLES, type Role } from '../core/schema/agent.ts';
import { oneLine } from '../core/text.ts';
import type { Project } from '../files/project.ts';
import { findProgram, run } from '../process/run.ts';
import { describePrivate, PrivateServer } from './backends/private-server.ts';
import type { LocalQueue } from './local-queue.ts';
import type { RemoteQueue } from './remote-queue.ts';
import { type Server, withoutRepeats } from './server.ts';

/** The queues share one server, and closing them closes it too. */
export interface Queues<Name, Queue> extends Pick<Server, 'backend' | 'description' | 'close'> {
  byName: Map<Name, Queue>;
}

type Warn = (message: string) => void;
type ServerChoice =
  { kind: 'url'; url: string } | { kind: 'private'; program: string } | { kind: 'embedded'; description: string };

const PROGRAMS = ['valkey-server', 'redis-server'];
const VERSION_TIMEOUT_SECONDS = 5;

/** Opens an empty queue for each role: the journal is the truth, and the queues are disposable. */
export async function openLocalQueues<Result>(
  project: Project,
  url: string | null,
  warn: Warn,
): Promise<Queues<Role, LocalQueue<Result>>> {
  const server = await openServer(project, url, warn);
  const { LocalQueue } = await import('./local-queue.ts');
  const warnOnce = withoutRepeats(warn);
  const queues = createQueues(server, ROLES, (role) => new LocalQueue<Result>(role, server, warnOnce));
  try {
    await Promise.all([...queues.byName.values()].map((queue) => queue.reset()));
    return queues;
  } catch (error) {
    await queues.close();
    throw error;
  }
}

/** Opens the queues where a daemon and its workers meet. `repository` keeps them apart from others on the server. */
export async function openRemoteQueues<Name extends string>(
  { url, repository, names }: { url: string; repository: string; names: readonly Name[] },
  warn: Warn,
): Promise<Queues<Name, RemoteQueue>> {
  const server = await (await import('./backends/redis.ts')).openUrl(url, `ctxd:shared:${repository}`);
  const { RemoteQueue } = await import('./remote-queue.ts');
  const warnOnce = withoutRepeats(warn);
  return createQueues(server, [...new Set(names)], (name) => new RemoteQueue(name, server, warnOnce));
}

/** Says which server a daemon would use, and whether it can. It starts none, and touches no running daemon's jobs. */
export async function probeQueue(url: string | null): Promise<{ ok: boolean; description: string }> {
  try {
    return { ok: true, description: await probe(chooseServer(url)) };
  } catch (error) {
    return { ok: false, description: messageOf(error) };
  }
}

function createQueues<Name, Queue extends { close(): Promise<void> }>(
  server: Server,
  names: readonly Name[],
  create: (name: Name) => Queue,
): Queues<Name, Queue> {
  const byName = new Map(names.map((name) => [name, create(name)]));
  let closing: Promise<void> | null = null;
  const close = (): Promise<void> =>
    (closing ??= Promise.all([...byName.values()].map((queue) => queue.close())).then(server.close));
  return { backend: server.backend, description: server.description, byName, close };
}

function chooseServer(url: string | null): ServerChoice {
  const forced = process.env.CTXD_QUEUE;
  if (forced === 'embedded') {
    return { kind: 'embedded', description: 'embedded Postgres, as CTXD_QUEUE asks (Valkey is lighter)' };
  }
  if (forced) throw new UsageError(`CTXD_QUEUE is "${forced}". Set it to "embedded", or unset it.`);
  if (url !== null) return { kind: 'url', url };
  const program = PROGRAMS.map((name) => findProgram(name)).find((path) => path !== null);
  if (program) return { kind: 'private', program };
  return { kind: 'embedded', description: 'embedded Postgres (Valkey is lighter: install it and ctxd will use it)' };
}

/** Each backend's libraries are loaded only when it is chosen, and while a private server is already starting. */
async function openServer(project: Project, url: string | null, warn: Warn): Promise<Server> {
  const openEmbedded = async (description: string): Promise<Server> =>
    (await import('./backends/embedded.ts')).openEmbedded(project, description);
  const choice = chooseServer(url);
  // Repositories may share one Redis.
  const prefix = `ctxd:ctxd-${project.key}`;
  if (choice.kind === 'embedded') return openEmbedded(choice.description);
  if (choice.kind === 'url') return (await import('./backends/redis.ts')).openUrl(choice.url, prefix);
  const own = new PrivateServer(choice.program, project, warn);
  try {
    return await (await import('./backends/redis.ts')).openPrivate(own, prefix);
  } catch (error) {
    await own.stop();
    return openEmbedded(describeFallback(messageOf(error)));
  }
}

async function probe(choice: ServerChoice): Promise<string> {
  if (choice.kind === 'embedded') return choice.description;
  if (choice.kind === 'url') {
    const server = await (await import('./backends/redis.ts')).openUrl(choice.url, 'ctxd');
    await server.close();
    return server.description;
  }
  const version = await run([choice.program, '--version'], { timeoutSeconds: VERSION_TIMEOUT_SECONDS }).catch(
    (error: unknown) => ({ exitCode: null, stderr: messageOf(error) }),
  );
  if (version.exitCode === 0) return describePrivate(choice.program);
  return describeFallback(`${choice.program} does not run: ${oneLine(version.stderr)}`);
}

function describeFallback(cause: string): string {
  return `embedded Postgres (Valkey is lighter, but ${cause})`;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { openLocalQueues } from '../../src/queue/open.ts';
import { freePort } from '../support/free-port.ts';
import { SERVER } from '../support/machine.ts';
import { scratchFolder } from '../support/repo.ts';

export function scratchProject(key = 'test') {
  const base = scratchFolder();
  return { key, root: base, stateDir: join(base, 'state'), runtimeDir: join(base, 'run', 'key') };
}

/** Opens the queues, and records the jobs that they run and the warnings that they give. */
export async function open({ name = 'test', project = scratchProject(name), url = null } = {}) {
  const seen = { jobs: [], warnings: [] };
  const queues = await openLocalQueues(project, url, (message) => seen.warnings.push(message));
  onTestFinished(() => queues.close());
  const send = (role, data, signal = new AbortController().signal) => queues.byName.get(role).send(data, { signal });
  const serve = (role, handle = async (_data, _job) => 'done') =>
    queues.byName.get(role).serve((data, job) => {
      seen.jobs.push(data);
      return handle(data, job);
    });
  return { queues, seen, send, serve, project, socket: join(project.runtimeDir, 'queue.sock') };
}

/** Runs one command on a connection of its own. */
export async function command(target: string, name: string, ...args: string[]) {
  const client = new Redis(target, { retryStrategy: () => null }).on('error', () => {});
  try {
    return await client.call(name, ...args);
  } finally {
    client.disconnect();
  }
}

export async function serverPid(socket: string) {
  return Number((await command(socket, 'info', 'server')).match(/process_id:(\d+)/)[1]);
}

/** A listener on loopback that accepts connections and never answers. */
export async function silentServer() {
  const server = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { server, port: server.address().port };
}

/** A server such as a user would name in queue.url. */
export async function sharedServer(password: string, ...more: string[]) {
  const port = await freePort();
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password];
  const child = spawn(SERVER, [...options, ...more], { cwd: scratchFolder(), stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}/${more.length > 0 ? 0 : 2}`;
  await expect.poll(() => command(url, 'ping')).toBe('PONG');
  return { url, port, child };
}

export function gate() {
  let release: () => void;
  const opened = new Promise<void>((done) => {
    release = done;
  });
  return { opened, release };
}

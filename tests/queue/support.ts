import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { openQueues } from '../../src/queue/queues.ts';
import { freePort } from '../support/free-port.ts';
import { SERVER } from '../support/machine.ts';
import { scratchFolder } from '../support/repo.ts';

export function scratchProject() {
  const base = scratchFolder();
  return { root: base, stateDir: join(base, 'state'), runtimeDir: join(base, 'run', 'key') };
}

/** Open queues, and a record of all that they deliver and tell. */
export async function open({ project = scratchProject(), url = null, name = 'test' } = {}) {
  const seen = { jobs: [], errors: [], losses: 0 };
  const onError = (error) => seen.errors.push(error.message);
  const queues = await openQueues({ project, url, name, marker: 'CTXD_TEST', onLost: () => seen.losses++, onError });
  onTestFinished(() => queues.close());
  const record = async (data) => void seen.jobs.push(data);
  return { queues, seen, record, project, socket: join(project.runtimeDir, 'queue.sock') };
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
export async function sharedServer(password: string) {
  const port = await freePort();
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password];
  const child = spawn(SERVER, options, { cwd: tmpdir(), stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}/2`;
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

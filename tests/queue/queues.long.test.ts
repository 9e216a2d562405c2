import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ROLES } from '../../src/core/schema/agent.ts';
import { restoreTemplate } from '../../src/queue/backends/embedded.ts';
import { SERVER } from '../support/machine.ts';
import { CHECKOUT } from '../support/scratch.ts';
import { command, gate, open, scratchProject, serverPid } from './support.ts';

const KEYS = 'ctxd:ctxd-test:worker';
// Building the embedded queue's template takes seconds, so the tests here share one cache.
const cache = mkdtempSync(join(tmpdir(), 'ctxd-cache-'));
beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', cache));
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => rmSync(cache, { recursive: true, force: true }));

async function startOwner() {
  const project = scratchProject();
  const child = spawn(process.execPath, ['--import', 'tsx', 'tests/queue/owner.ts', project.root], { cwd: CHECKOUT });
  onTestFinished(() => void child.kill('SIGKILL'));
  const owner = { child, project, output: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (owner.output += text));
  await expect.poll(() => owner.output).toBe('ran\n');
  return owner;
}

describe.for(['redis', 'embedded'])('on %s', (backend) => {
  beforeEach(({ skip }) => {
    skip(backend === 'redis' && !SERVER, 'needs valkey-server or redis-server');
    vi.stubEnv('CTXD_QUEUE', backend === 'embedded' ? backend : '');
  });

  it('gives each role its own jobs and their results, whatever their data holds', async () => {
    const { queues, seen, send, serve } = await open();
    expect(queues.backend).toBe(backend);
    for (const role of ROLES) await serve(role, async (data) => ({ role, data }));
    const data = { output: 'NUL \0, half a pair \ud83d', prompt: '한'.repeat(100_000) };
    const results = await Promise.all(ROLES.map((role) => send(role, { ...data, for: role })));
    expect(results).toEqual(ROLES.map((role) => ({ role, data: { ...data, for: role } })));
    expect(seen.warnings).toEqual([]);
  });

  it('drops a withdrawn job that waits, lets one that runs wind down, and goes on after one that throws', async () => {
    const { seen, send, serve } = await open();
    await serve('worker', async (data, { signal }) => {
      if (data === 'broken') throw new Error('The handler broke');
      if (data === 'running') await once(signal, 'abort');
      return `${data} ended`;
    });
    const [first, second] = [new AbortController(), new AbortController()];
    const running = send('worker', 'running', first.signal);
    await expect.poll(() => seen.jobs).toEqual(['running']);
    const waiting = send('worker', 'waiting', second.signal);
    second.abort();
    expect(await waiting).toBeNull();
    first.abort();
    expect(await running).toBe('running ended');
    await expect(send('worker', 'broken')).rejects.toThrow('The handler broke');
    expect(await send('worker', 'next')).toBe('next ended');
    expect(seen).toEqual({ jobs: ['running', 'broken', 'next'], warnings: [] });
  });

  it('closes without waiting for a running job, and leaves no file', async () => {
    const { queues, seen, send, serve, project, socket } = await open();
    await serve('worker', () => gate().opened);
    void send('worker', 'endless');
    await expect.poll(() => seen.jobs).toHaveLength(1);
    await queues.close();
    expect([socket, join(project.stateDir, 'queue')].filter(existsSync)).toEqual([]);
  });

  it('lets its process end once it is closed', async () => {
    const owner = await startOwner();
    owner.child.stdin.end();
    expect(await once(owner.child, 'close')).toEqual([0, null]);
    expect(owner.output).toBe('ran\n');
  });
});

describe('the embedded queue', () => {
  const templateIn = (home: string) => join(home, 'ctxd', readdirSync(join(home, 'ctxd'))[0]);

  it('stands in for a server that does not start, and ignores what an earlier daemon left', async () => {
    const project = scratchProject();
    writeFileSync(join(project.root, 'valkey-server'), '#!/bin/sh\necho "libssl is missing"; exit 1\n', {
      mode: 0o755,
    });
    mkdirSync(join(project.stateDir, 'queue'), { recursive: true });
    writeFileSync(join(project.stateDir, 'queue', 'PG_VERSION'), 'torn');
    vi.stubEnv('PATH', project.root);
    const { queues, send, serve } = await open({ project });
    expect(queues.description).toMatch(/^embedded.*valkey-server did not start: libssl is missing/);
    await serve('critic');
    expect(await send('critic', 1)).toBe('done');
  });

  it('reuses its template, but never one that is cut short or altered', async () => {
    vi.stubEnv('CTXD_QUEUE', 'embedded');
    const { project } = await open();
    const builtAt = statSync(templateIn(cache)).mtimeMs;
    await open();
    expect(statSync(templateIn(cache)).mtimeMs).toBe(builtAt);

    const whole = readFileSync(templateIn(cache));
    const altered = Buffer.from(whole);
    altered[whole.length >> 1] ^= 1;
    const dataDir = join(project.root, 'restored');
    for (const damaged of [Buffer.alloc(0), whole.subarray(0, -100), altered]) {
      writeFileSync(templateIn(cache), damaged);
      expect(restoreTemplate(dataDir)).toBe(false);
      expect(readdirSync(dataDir)).toEqual([]);
    }
    writeFileSync(templateIn(cache), whole);
    expect(restoreTemplate(dataDir)).toBe(true);
  });
});

describe.skipIf(!SERVER)('the private server', () => {
  it('has no TCP port, and dies with an owner that is killed', async () => {
    const { child, project } = await startOwner();
    const socket = join(project.runtimeDir, 'queue.sock');
    expect(await command(socket, 'info', 'server')).toContain('tcp_port:0');
    child.kill('SIGKILL');
    await expect.poll(() => command(socket, 'ping').catch(() => 'gone')).toBe('gone');
  });

  it.for([
    ['a flush removed', ['flushall']],
    ['the server handed out but that never arrived', ['rpoplpush', `${KEYS}:wait`, `${KEYS}:active`]],
  ])('sends a waiting job again that %s', async ([, fault]) => {
    const { seen, send, serve, socket } = await open();
    const result = send('worker', 'lost');
    await expect.poll(() => command(socket, 'llen', `${KEYS}:wait`)).toBe(1);
    await command(socket, ...fault);
    await serve('worker');
    expect(await result).toBe('done');
    expect(seen.jobs).toEqual(['lost']);
  });

  it('neither repeats a running job that a flush removed nor loses its result', async () => {
    const { seen, send, serve, socket } = await open();
    const { opened, release } = gate();
    await serve('worker', (data) => opened.then(() => data));
    const running = send('worker', 'running');
    await expect.poll(() => seen.jobs).toHaveLength(1);
    await command(socket, 'flushall');
    const next = send('worker', 'next');
    release();
    expect(await Promise.all([running, next])).toEqual(['running', 'next']);
    expect(seen).toEqual({ jobs: ['running', 'next'], warnings: [] });
  });

  it('is restarted five times, and then says that it has given up', async () => {
    const { seen, send, serve, socket } = await open();
    await serve('worker');
    for (let death = 1; death <= 5; death++) {
      const pid = await serverPid(socket);
      process.kill(pid, 'SIGKILL');
      await expect.poll(() => serverPid(socket).catch(() => pid)).not.toBe(pid);
      expect(await send('worker', death)).toBe('done');
    }
    process.kill(await serverPid(socket), 'SIGKILL');
    await expect.poll(() => seen.warnings.join()).toContain('died 6 times');
    expect(seen.jobs).toEqual([1, 2, 3, 4, 5]);
    expect(new Set(seen.warnings).size).toBe(seen.warnings.length);
  });
});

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
import { restoreTemplate } from '../../src/queue/backends/embedded-template.ts';
import { SERVER } from '../support/machine.ts';
import { CHECKOUT } from '../support/scratch.ts';
import { command, gate, open, scratchProject, serverPid } from './support.ts';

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

  it('gives each role its own jobs, whatever their ids and data hold', async () => {
    const { queues, seen, record } = await open();
    expect(queues.backend).toBe(backend);
    for (const role of ROLES) await queues.serve(role, (data) => record({ role, data }));
    const ids = ['7', 'a:b', 'meta', '기능 1'];
    const data = { output: 'NUL \0, half a pair \ud83d', prompt: '한'.repeat(100_000) };
    for (const [index, role] of ROLES.entries()) await queues.add(role, ids[index], { ...data, for: role });
    await expect.poll(() => seen.jobs).toHaveLength(4);
    for (const job of seen.jobs) expect(job.data).toEqual({ ...data, for: job.role });
    expect(seen.errors).toEqual([]);
  });

  it('runs a repeated id once while it is queued or running, and again after that, even if it threw', async () => {
    const { queues, seen, record } = await open();
    const { opened, release } = gate();
    await queues.add('worker', 'same', 'first');
    await queues.add('worker', 'same', 'while queued');
    await queues.serve('worker', async (data) => {
      await record(data);
      await opened;
      if (data === 'first') throw new Error('The processor broke');
    });
    await expect.poll(() => seen.jobs).toEqual(['first']);
    await queues.add('worker', 'same', 'while running');
    await queues.add('worker', 'other', 'next');
    release();
    await expect.poll(() => seen.jobs).toEqual(['first', 'next']);
    await queues.add('worker', 'same', 'afterwards');
    await expect.poll(() => seen.jobs).toEqual(['first', 'next', 'afterwards']);
    expect(seen).toMatchObject({ errors: ['The processor broke'], losses: 0 });
  });

  it('closes without waiting for a running job, and leaves no file', async () => {
    const { queues, seen, record, project, socket } = await open();
    await queues.serve('worker', (data) => record(data).then(() => gate().opened));
    await queues.add('worker', 'endless', 'endless');
    await expect.poll(() => seen.jobs).toHaveLength(1);
    await queues.close();
    await expect(queues.add('worker', 'late', {})).rejects.toThrow('closed');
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
    const { queues, seen, record } = await open({ project });
    expect(queues.description).toMatch(/^embedded.*valkey-server did not start: libssl is missing/);
    await queues.serve('critic', record);
    await queues.add('critic', 'one', 1);
    await expect.poll(() => seen.jobs).toEqual([1]);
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

  it('tells of a waiting job that a flush removed, and takes it again', async () => {
    const { queues, seen, record, socket } = await open();
    await queues.add('worker', 'job', 'flushed');
    await command(socket, 'flushall');
    await expect.poll(() => seen.losses).toBe(1);
    await queues.serve('worker', record);
    await queues.add('worker', 'job', 'again');
    await expect.poll(() => seen.jobs).toEqual(['again']);
  });

  it('does not repeat a running job that a flush removed', async () => {
    const { queues, seen, record, socket } = await open();
    const { opened, release } = gate();
    await queues.serve('worker', (data) => record(data).then(() => opened));
    await queues.add('worker', 'job', 'running');
    await expect.poll(() => seen.jobs).toHaveLength(1);
    await command(socket, 'flushall');
    await queues.add('worker', 'job', 'repeat');
    await queues.add('worker', 'next', 'next');
    release();
    await expect.poll(() => seen.jobs).toEqual(['running', 'next']);
    expect(seen.errors).toEqual([]);
  });

  it('tells of a job that the server handed out but that never arrived', async () => {
    const { queues, seen, record, socket } = await open();
    await queues.add('worker', 'job', 'stranded');
    await command(socket, 'rpoplpush', 'ctxd:test:worker:wait', 'ctxd:test:worker:active');
    await queues.serve('worker', record);
    await expect.poll(() => seen.losses).toBe(1);
    await queues.add('worker', 'job', 'again');
    await expect.poll(() => seen.jobs).toEqual(['again']);
  });

  it('is restarted five times, and then says that it has given up', async () => {
    const { queues, seen, record, socket } = await open();
    await queues.serve('worker', record);
    for (let death = 1; death <= 5; death++) {
      process.kill(await serverPid(socket), 'SIGKILL');
      await expect.poll(() => seen.losses).toBeGreaterThanOrEqual(death);
      await queues.add('worker', `job-${death}`, death);
      await expect.poll(() => seen.jobs.at(-1)).toBe(death);
    }
    process.kill(await serverPid(socket), 'SIGKILL');
    await expect.poll(() => seen.errors.join()).toContain('died 6 times');
    expect(new Set(seen.errors).size).toBe(seen.errors.length);
  });
});

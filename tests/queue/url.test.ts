import { inspect } from 'node:util';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { CtxdError, UsageError } from '../../src/core/errors.ts';
import { probeQueue } from '../../src/queue/open.ts';
import { freePort } from '../support/free-port.ts';
import { SERVER } from '../support/machine.ts';
import { command, open, sharedServer, silentServer } from './support.ts';

const PASSWORD = 'hunter2/@#';
// The config puts variables back only before a test, which is after the next file has looked for its programs on PATH.
afterEach(() => void vi.unstubAllEnvs());

async function refusal(url: string) {
  const error = await open({ url }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(CtxdError);
  expect(inspect(error, { depth: null })).not.toContain('hunter2');
  return error;
}

describe.skipIf(!SERVER)('a server in queue.url', () => {
  it('is refused, by doctor too, if it is a cluster', async () => {
    const { url } = await sharedServer(PASSWORD, '--cluster-enabled', 'yes', '--cluster-port', `${await freePort()}`);
    expect((await refusal(url)).message).toContain('it is a Redis Cluster');
    expect(await probeQueue(url)).toMatchObject({ ok: false });
  });

  it('is shared by repositories, each of which resets only its own queues and leaves the server running', async () => {
    const { url, port } = await sharedServer(PASSWORD);
    const [crashed, neighbour] = [await open({ url, name: 'one' }), await open({ url, name: 'two' })];
    expect(crashed.queues.description).toBe(`redis://127.0.0.1:${port}/2`);
    expect(await probeQueue(url)).toEqual({ ok: true, description: crashed.queues.description });
    void crashed.send('worker', 'stale');
    const theirs = neighbour.send('worker', "the neighbour's");
    await expect.poll(() => command(url, 'keys', '*job*')).toHaveLength(2);
    await crashed.queues.close();

    const restarted = await open({ url, name: 'one' });
    expect(await command(url, 'keys', '*job*')).toEqual([expect.stringContaining('ctxd-two')]);
    for (const { serve } of [restarted, neighbour]) await serve('worker');
    await Promise.all([theirs, restarted.send('worker', 'fresh')]);
    expect([restarted.seen.jobs, neighbour.seen.jobs]).toEqual([['fresh'], ["the neighbour's"]]);
    await expect.poll(() => command(url, 'keys', '*job*')).toEqual([]);
  });

  it('refuses a wrong or missing password without showing it', async () => {
    const { port } = await sharedServer('another');
    expect((await refusal(`redis://:hunter2@127.0.0.1:${port}`)).message).toMatch(/WRONGPASS|invalid password/);
    expect((await refusal(`redis://127.0.0.1:${port}`)).message).toContain('NOAUTH');
  });

  it('gives up on a frozen server, at the start and later, and runs only the job that is sent again', async () => {
    const { url, child } = await sharedServer(PASSWORD);
    const { seen, send, serve } = await open({ url });
    await serve('worker');
    child.kill('SIGSTOP');
    const { port } = await silentServer();
    const [atStart] = await Promise.all([
      refusal(`redis://:hunter2@127.0.0.1:${port}`),
      expect(send('worker', 'given up')).rejects.toThrow('did not answer'),
    ]);
    expect(atStart.message).toContain('did not answer');
    child.kill('SIGCONT');
    await send('worker', 'again');
    expect(seen.jobs).toEqual(['again']);
  });
});

it('names the address that it cannot reach', async () => {
  const port = await freePort();
  const url = `rediss://user:hunter2@127.0.0.1:${port}`;
  const { message } = await refusal(url);
  expect(message).toContain(`rediss://127.0.0.1:${port}: connect ECONNREFUSED`);
  expect(await probeQueue(url)).toEqual({ ok: false, description: message });
});

it.for([
  '',
  'localhost:6379',
  'http://:hunter2@localhost',
  'redis://:hunter2#@localhost',
  'redis://user:12/hunter2@localhost',
  'redis://user:12?hunter2@localhost',
  'redis://localhost/hunter2',
])('refuses the URL "%s" without showing it', async (url) => {
  expect(await refusal(url)).toBeInstanceOf(UsageError);
});

it('tells doctor which queue a daemon would use', async () => {
  vi.stubEnv('PATH', '/nonexistent');
  expect(await probeQueue(null)).toEqual({
    ok: true,
    description: expect.stringMatching(/^embedded.*Valkey is lighter/),
  });
  vi.stubEnv('CTXD_QUEUE', 'sqlite');
  expect(await probeQueue(null)).toEqual({ ok: false, description: expect.stringContaining('"sqlite"') });
});

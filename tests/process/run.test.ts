import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { run, stream } from '../../src/process/run.ts';

const place = { cwd: '/', env: { PATH: process.env.PATH } };

test('bytes pass unchanged, to a reader that is slower than the program', async () => {
  const input = Buffer.alloc(1_000_000, Buffer.of(0, 255, 10));
  const chunks = [];
  for await (const chunk of stream(['cat'], { ...place, input }))
    chunks.push(await new Promise((done) => setImmediate(done, chunk)));

  expect(Buffer.concat(chunks).equals(input)).toBe(true);
});

test.each([
  [['sh', '-c', 'echo half; echo broken >&2; exit 1'], 'sh failed in /: broken'],
  [['no-such-program'], 'ENOENT'],
])('%j fails with its cause', async (argv, cause) => {
  await expect(buffer(stream(argv, place))).rejects.toThrow(cause);
});

test('output stays as it was printed, also from a program that leaves its input unread', async () => {
  const result = await run(['printf', '\uFEFFé\r\n\n'], { ...place, input: Buffer.alloc(1_000_000) });

  expect(result).toEqual({ exitCode: 0, stdout: '\uFEFFé\r\n\n', stderr: '' });
});

test.each([
  ['a signal', 'sleep 600 & kill -9 $$', undefined],
  ['the timeout', 'trap "exit 0" TERM; sleep 600 & wait', 0.2],
])('%s gives no exit code, and a child that holds the output is not waited for', async (_, line, timeoutSeconds) => {
  expect((await run(['sh', '-c', line], { ...place, timeoutSeconds })).exitCode).toBeNull();
});

test('a missing program or folder is named', async () => {
  await expect(run(['no-such-program'], place)).rejects.toThrow(/Cannot run no-such-program.*ENOENT/s);
  await expect(run(['true'], { ...place, cwd: '/no/such/folder' })).rejects.toThrow('/no/such/folder');
});

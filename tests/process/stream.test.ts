import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { stream } from '../../src/process/stream.ts';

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

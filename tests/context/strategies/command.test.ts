import { afterAll, expect, test } from 'vitest';
import { UsageError } from '../../../src/core/errors.ts';
import { Scratch } from '../../support/scratch.ts';
import { contextOf } from './support.ts';

const scratch = new Scratch({ 'a.ts': 'one\n', 'b c.ts': 'two\n', 'd.ts': 'three\n' });
afterAll(() => scratch.remove());
const run = (command: string | null, behavior = 'Refund') =>
  contextOf(scratch, behavior, { strategy: 'command', command });

test('paths keep their order, however they are written', async () => {
  const { paths, text } = await run(
    String.raw`printf '\357\273\277./d.ts\r\n\nmissing.ts\n%s/b c.ts\nd.ts\ra.ts' "$PWD"`,
  );
  expect(paths).toEqual(['d.ts', 'b c.ts', 'a.ts']);
  expect(text).toContain('```\nthree\n```');
});

test('the behaviour arrives on stdin and stays text', async () => {
  const behavior = `It's "$(touch ran)" \`touch ran\``;
  await run('cat > received', behavior);
  expect(scratch.read('received')).toBe(`${behavior}\n`);
  expect(scratch.has('ran')).toBe(false);
});

test('a failure names the command, its exit code and its words', async () => {
  await expect(run('echo a.ts; echo broken >&2; exit 7')).rejects.toThrow(/context\.command `echo.*code 7.*\nbroken$/);
  await expect(run(null)).rejects.toThrow(UsageError);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Launcher } from '../../src/process/launcher.ts';

const launcher = new Launcher({ PATH: process.env.PATH, INHERITED: 'yes' });

test('any text reaches the program as it is, in an argument or a variable', async () => {
  const text = fc.string({ unit: fc.constantFrom(...`'"\\$\`(){};&|<>*!#~ \n\tx한🙂`), maxLength: 20 });
  const echoes = async (argument, value) => {
    const result = await launcher.run(['sh', '-c', 'printf "%s|%s" "$1" "$VALUE"', 'sh', argument], '/', {
      VALUE: value,
    });
    expect(result).toEqual({ exitCode: 0, stdout: `${argument}|${value}`, stderr: '' });
  };
  await fc.assert(fc.asyncProperty(text, text, echoes), { seed: 1, numRuns: 60 });
});

test('the streams and the exit code stay apart, and nothing carries over', async () => {
  const script = 'head -c 300000 /dev/zero; echo "$INHERITED$ONCE $PWD" >&2; cat; exit 7';
  const first = await launcher.run(['sh', '-c', script], '/usr', { ONCE: '1', INHERITED: undefined });
  expect(first).toEqual({ exitCode: 7, stdout: '\0'.repeat(300_000), stderr: '1 /usr' });
  expect((await launcher.run(['sh', '-c', script], '/')).stderr).toBe('yes /');
});

test('in a folder that is missing, the program does not run', async () => {
  const { exitCode, stdout, stderr } = await launcher.run(['echo', 'ran'], '/no/such/folder');
  expect([exitCode === 0, stdout, stderr]).toEqual([false, '', expect.stringContaining('/no/such/folder')]);
});

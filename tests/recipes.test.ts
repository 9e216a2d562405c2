import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { buildProgram } from '../src/cli/program.ts';
import { packageFile } from '../src/files/package.ts';
import { findProgram } from '../src/process/run.ts';

const recipe = (name: string) => packageFile('config', 'recipes', name);

function outputOf(program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: tmpdir(), encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

test.skipIf(!findProgram('systemd-analyze'))('systemd accepts the unit', () => {
  const { status, output } = outputOf('systemd-analyze', 'verify', '--man=no', recipe('ctxd@.service'));
  // It also remarks on the machine's own units.
  expect({ status, ours: output.split('\n').filter((line) => line.includes('ctxd@')) }).toEqual({
    status: 0,
    ours: [],
  });
});

test.skipIf(!findProgram('actionlint'))('actionlint accepts the workflow', () => {
  expect(outputOf('actionlint', recipe('github-workflow.yml'))).toEqual({ status: 0, output: '' });
});

test('the skill uses only commands and flags that exist', async () => {
  const { commands } = await buildProgram();
  const skill = readFileSync(recipe('skills/ctxd/SKILL.md'), 'utf8');
  const calls = [...skill.matchAll(/(?:`|(?<=sh\n|'\n))ctxd (\w+)([^`\n]*)/g)];
  expect(calls.map(([, word]) => word)).toContain('add');
  for (const [, word, rest] of calls) {
    const defined = commands
      .find((command) => command.name() === word)
      .options.flatMap(({ long, short }) => [long, short]);
    for (const flag of rest.replace(/'[^']*'/g, '').match(/(?<= )--?[a-z]+/g) ?? []) expect(defined).toContain(flag);
  }
});

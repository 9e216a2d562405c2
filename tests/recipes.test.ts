import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { packageFile } from '../src/files/package.ts';
import { findProgram } from '../src/process/exec.ts';
import { CTXD } from './support/scratch.ts';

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

test('the skill uses only commands and flags that exist', () => {
  const calls = [
    ...readFileSync(recipe('skills/ctxd/SKILL.md'), 'utf8').matchAll(/(?:`|(?<=sh\n|'\n))ctxd (\w+)([^`\n]*)/g),
  ];
  const words = new Set(calls.map(([, word]) => word));
  expect(words).toContain('add');
  for (const word of words) {
    const { output } = outputOf(process.execPath, CTXD, word, '--help');
    expect(output).toContain(`Usage: ctxd ${word}`);
    const given = calls.filter((call) => call[1] === word).map((call) => call[2].replace(/'[^']*'/g, ''));
    for (const flag of given.join(' ').match(/ --?[a-z]+/g) ?? []) expect(output).toContain(flag);
  }
});

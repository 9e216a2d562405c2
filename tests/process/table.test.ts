import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { processTable, psTable } from '../../src/process/table.ts';

test.skipIf(!findProgram('lsof')).for([
  ['this system', processTable],
  ['ps and lsof', psTable],
] as const)('%s can describe a process', async ([, table]) => {
  const cwd = realpathSync(tmpdir());
  const child = spawn('sleep', ['600'], { cwd, env: { PATH: process.env.PATH, MARK: '12 34' } });
  onTestFinished(() => void child.kill());
  await once(child, 'spawn');
  const { pid } = child;
  const both = [process.pid, pid];
  // The kernel reports the start before it has laid out the new program's arguments and environment.
  await expect.poll(() => table.withVariable(both, 'MARK=12 34\0')).toEqual([pid]);

  expect(table.pids()).toContain(pid);
  expect(table.named('sleep').filter((each) => both.includes(each))).toEqual([pid]);
  expect(table.rows(both)).toContainEqual({ ...table.rows([pid])[0], pid, parent: process.pid, name: 'sleep' });
  expect(table.rows([pid])[0].startedAt).toBeGreaterThanOrEqual(table.rows([process.pid])[0].startedAt);
  expect(table.withVariable(both, 'MARK=12 3\0')).toEqual([]);
  expect(table.commands(both).get(pid).slice(0, 2)).toEqual(['sleep', '600']);
  expect(table.workingFolders(both).get(pid)).toBe(cwd);
});

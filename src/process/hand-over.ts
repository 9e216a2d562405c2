import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ExecOptions } from './exec.ts';

/** Gives the terminal to a program until it exits. Resolves with its exit code, or null if a signal ended it. */
export async function handOver(
  [program = '', ...args]: readonly string[],
  { cwd, env }: Pick<ExecOptions, 'cwd' | 'env'>,
): Promise<number | null> {
  const [exitCode] = await once(spawn(program, args, { cwd, env, stdio: 'inherit' }), 'exit');
  return exitCode;
}

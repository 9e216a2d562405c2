import { execa } from 'execa';
import type { ExecOptions } from './run.ts';

/** Gives the terminal to a program until it exits. Resolves with its exit code, or null if a signal ended it. */
export async function handOver(
  [program = '', ...args]: readonly string[],
  { cwd, env }: Pick<ExecOptions, 'cwd' | 'env'>,
): Promise<number | null> {
  const { exitCode } = await execa(program, args, { cwd, env, extendEnv: false, stdio: 'inherit', reject: false });
  return exitCode ?? null;
}

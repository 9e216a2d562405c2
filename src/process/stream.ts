import { CtxdError } from '../core/errors.ts';
import type { ExecOptions } from './run.ts';

/** Like `exec`, for output that is binary or too big to hold. Throws at the end unless the program exited 0. */
export async function* stream(
  [program = '', ...args]: readonly string[],
  { cwd, env, input }: Omit<ExecOptions, 'timeoutSeconds'>,
): AsyncGenerator<Buffer> {
  // Loaded late, since a daemon that reviews nothing never needs it.
  const { execa } = await import('execa');
  const buffer = { stdout: false };
  const child = execa(program, args, { cwd, env, extendEnv: false, input, detached: true, buffer, reject: false });
  try {
    yield* child.stdout;
    const { failed, stderr, shortMessage } = await child;
    if (failed) throw new CtxdError(`${program} failed in ${cwd}: ${stderr?.trim() || shortMessage}`);
  } finally {
    // The reader may stop early.
    child.kill();
  }
}

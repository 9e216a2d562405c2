import { spawn } from 'node:child_process';
import { CtxdError } from '../core/errors.ts';
import type { ExecOptions } from './exec.ts';

/** Like `exec`, for output that is binary or too big to hold. Throws at the end unless the program exited 0. */
export async function* stream(
  [program = '', ...args]: readonly string[],
  { cwd, env, input }: Omit<ExecOptions, 'timeoutSeconds'>,
): AsyncGenerator<Buffer> {
  const child = spawn(program, args, { cwd, env, detached: true });
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  const failure = new Promise<string | null>((done) => {
    child.on('error', (error) => done(error.message));
    child.on('close', (exitCode, signal) => done(exitCode === 0 ? null : stderr.trim() || `${exitCode ?? signal}`));
  });
  // A program may exit without reading its input; its exit code tells the rest.
  child.stdin.on('error', () => {}).end(input);
  try {
    yield* child.stdout;
    const cause = await failure;
    if (cause !== null) throw new CtxdError(`${program} failed in ${cwd}: ${cause}`);
  } finally {
    // The reader may stop early.
    child.kill();
  }
}

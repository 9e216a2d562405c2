import { spawn } from 'node:child_process';
import type { Env } from './run.ts';

/**
 * Runs ctxd again in a session of its own, to outlive this process and its terminal. Resolves with the first message
 * that it sends back, or with null if it exits without one.
 */
export function detach(args: string[], env: Env): Promise<unknown> {
  const child = spawn(process.execPath, ownCommand(args).slice(1), {
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return new Promise<unknown>((done, fail) => {
    child
      .once('message', done)
      .once('disconnect', () => done(null))
      .once('error', fail);
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}

/** The words that run this same ctxd with other arguments. */
export function ownCommand(args: string[]): string[] {
  return [process.execPath, ...process.execArgv, process.argv[1] ?? '', ...args];
}

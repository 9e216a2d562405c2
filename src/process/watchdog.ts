import { spawn } from 'node:child_process';
import type { Env } from './run.ts';

/**
 * Starts a program that outlives this process and waits for a line on stdin. If this process dies, however it does, stdin
 * ends without one. The function that is returned sends the line, and resolves once the program has ended.
 */
export function startWatchdog([program = '', ...args]: readonly string[], env: Env): (line: string) => Promise<void> {
  const child = spawn(program, args, { cwd: '/', env, stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  const ended = new Promise<void>((done) => child.once('exit', () => done()).once('error', () => done()));
  child.stdin.on('error', () => {});
  return (line) => {
    child.stdin.end(`${line}\n`);
    return ended;
  };
}

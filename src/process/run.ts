import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { CtxdError } from '../core/errors.ts';

export type Env = Record<string, string | undefined>;

export interface ExecOptions {
  cwd?: string;
  /** The whole environment. The default is this process's own. */
  env?: Env;
  input?: string | Buffer;
  timeoutSeconds?: number;
}

export interface ExecResult {
  /** Null when a signal or the timeout ended it. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/**
 * Runs a short, trusted program such as git or tmux, and collects its output. Agents and checks go through `supervise`.
 * It uses Node's own spawn, so that quick commands need not load execa.
 */
export function exec([program = '', ...args]: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
  return new Promise((done, fail) => {
    const child = spawn(program, args, {
      cwd: options.cwd,
      env: options.env,
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      timeout: options.timeoutSeconds && options.timeoutSeconds * 1000,
      // In a group of its own, Ctrl-C cannot stop git halfway through a write.
      detached: true,
    });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin?.on('error', () => {}).end(options.input);
    child.on('error', (error) => fail(new CtxdError(`Cannot run ${program}: ${error.message}. Run \`ctxd doctor\`.`)));
    child.on('close', (exitCode) =>
      done({ exitCode, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}

/** Where a shell would find the program, or null. */
export function findProgram(name: string, env: Env = process.env, cwd = '.'): string | null {
  const folders = name.includes('/') ? [''] : (env.PATH ?? '').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { CtxdError } from '../core/errors.ts';
import { signal } from './tree.ts';

export type Env = Record<string, string | undefined>;

export interface RunOptions {
  cwd?: string;
  /** This is the whole environment. The default is this process's own. */
  env?: Env;
  input?: string | Buffer;
  timeoutSeconds?: number;
}

export interface RunResult {
  /** The code is null when a signal or the timeout ended the program. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/** execa takes longer to load than `ctxd status` takes to run, so it is loaded on first use. */
const loadExeca = (): Promise<typeof import('execa')> => import('execa');

/** Resolves once the programs that were just asked for are running, so that long work of our own overlaps with theirs. */
export async function letProgramsStart(): Promise<void> {
  await loadExeca();
  await setImmediate();
}

/** Runs a short, trusted program such as git or tmux, and collects its output. Agents and checks go through `supervise`. */
export async function run([program = '', ...args]: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { execa } = await loadExeca();
  const child = execa(program, args, { ...execaOptions(options), maxBuffer: Number.POSITIVE_INFINITY });
  const { pid } = child;
  if (pid === undefined) {
    throw new CtxdError(`Cannot run ${program}: ${(await child).originalMessage}. Run \`ctxd doctor\`.`);
  }
  // execa waits for every process that holds the output, and a killed program's children may never end.
  child.once('exit', (code) => {
    if (code === null || child.killed) signal(-pid, 'SIGKILL');
  });
  const { exitCode, timedOut, stdout, stderr } = await child;
  return { exitCode: timedOut ? null : (exitCode ?? null), stdout: decode(stdout), stderr: decode(stderr) };
}

/** Runs a program whose output is binary or too big to hold. It throws at the end unless the program exited 0. */
export async function* stream(
  [program = '', ...args]: readonly string[],
  options: Omit<RunOptions, 'timeoutSeconds'>,
): AsyncGenerator<Buffer> {
  const { execa } = await loadExeca();
  const child = execa(program, args, { ...execaOptions(options), buffer: { stdout: false } });
  try {
    yield* child.stdout;
    const { failed, stderr, shortMessage } = await child;
    if (failed) throw new CtxdError(`${program} failed in ${options.cwd}: ${decode(stderr).trim() || shortMessage}`);
  } finally {
    // The reader may stop early.
    child.kill();
  }
}

/** Gives the terminal to a program until it exits. Resolves with its exit code, or null if a signal ended it. */
export async function handOver(
  [program = '', ...args]: readonly string[],
  { cwd, env }: Pick<RunOptions, 'cwd' | 'env'>,
): Promise<number | null> {
  const { execa } = await loadExeca();
  const { exitCode } = await execa(program, args, { cwd, env, extendEnv: false, stdio: 'inherit', reject: false });
  return exitCode ?? null;
}

function execaOptions({ cwd, env = process.env, input, timeoutSeconds }: RunOptions) {
  return {
    cwd,
    env,
    extendEnv: false,
    input,
    stdin: input === undefined ? 'ignore' : 'pipe',
    encoding: 'buffer',
    stripFinalNewline: false,
    timeout: timeoutSeconds && timeoutSeconds * 1000,
    reject: false,
    // Ctrl-C cannot stop git halfway through a write while it has a process group of its own.
    detached: true,
  } as const;
}

function decode(bytes: Uint8Array = new Uint8Array()): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString();
}

/** Returns the path at which a shell would find the program, or null. */
export function findProgram(name: string, env: Env = process.env, cwd = '.'): string | null {
  const folders = name.includes('/') ? [''] : (env.PATH ?? '').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable) ?? null;
}

export function isInstalled(program: string): boolean {
  return findProgram(program) !== null;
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

/** Builds the command that runs this same ctxd with other arguments. */
export function ownCommand(args: string[]): string[] {
  return [process.execPath, ...process.execArgv, process.argv[1] ?? '', ...args];
}

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError, messageOf } from '../core/errors.ts';
import { MB } from '../core/limits.ts';
import { afterAwake } from './awake-timer.ts';
import { TailBuffer } from './buffers.ts';
import type { Env } from './run.ts';
import { ProcessTree, signal } from './tree.ts';

/** Every process of a job shares these options. */
export interface SpawnOptions {
  cwd: string;
  /** This is the whole environment. */
  env: Env;
  /** The variable of this name marks the process and its descendants as this daemon's. */
  marker: string;
  /** These arguments put a command into the sandbox. Without a sandbox there are none. */
  sandbox: readonly string[];
  /** ctxd has no sandbox here, but an agent CLI's own can start. */
  prefersOwnSandbox?: boolean;
  signal?: AbortSignal;
}

interface SuperviseOptions extends SpawnOptions {
  /** The input is written to stdin, which is then closed. */
  input?: string | Promise<string> | Readable;
  timeoutSeconds?: number | null;
  /** The process is ended when it has printed nothing for this long. */
  idleSeconds?: number | null;
  /** This asks the program to stop, before it is killed. */
  stopSignal?: NodeJS.Signals;
  /** Nothing is buffered here: what the callback does not keep is gone. */
  onOutput(chunk: Buffer, stream: 'stdout' | 'stderr'): void;
}

export interface Supervised {
  ending: 'exited' | 'timeout' | 'idle' | 'cancelled';
  /** The code is null when a signal ended the program. */
  exitCode: number | null;
  durationMs: number;
}

const GRACE_MS = 8000;
const DRAIN_MS = 1000;
const SANDBOX_PROCESSES = 3;
/**
 * Descriptor 3 is a pipe from this process. It closes however we die, even by `kill -9`, and the subshell then ends the
 * whole process group.
 */
const LIFELINE = '(trap "" TERM; read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Runs an agent, a check or a server. When it returns, nothing that the program started is left. */
export async function supervise(argv: readonly string[], options: SuperviseOptions): Promise<Supervised> {
  if (options.signal?.aborted) return { ending: 'cancelled', exitCode: null, durationMs: 0 };
  const started = performance.now();
  const runId = randomUUID();
  const tree = ProcessTree.startingNow(`${options.marker}=${runId}`);
  const child = start(argv, options, runId);
  const { pid } = child;
  if (pid === undefined) throw cannotStart(argv, (await once(child, 'error'))[0]);
  // A program may exit without reading its input.
  child.stdin.on('error', () => {});
  if (options.input instanceof Readable) options.input.pipe(child.stdin);
  else void Promise.resolve(options.input).then((input) => child.stdin.end(input));

  let ending: Supervised['ending'] = 'exited';
  let force: NodeJS.Timeout | undefined;
  const stop = (why: Supervised['ending']): void => {
    if (force) return;
    ending = why;
    // The list is taken now, while parents still lead to children that left the group.
    const living = tree.living();
    // bubblewrap would die at once and take the program with it, before that could report its cost or tidy up.
    const inSandbox = options.sandbox.includes('--die-with-parent') && hasStartedInside(living);
    const warned = inSandbox ? living.filter((member) => member !== pid) : [-pid];
    for (const member of warned) signal(member, options.stopSignal ?? 'SIGTERM');
    force = setTimeout(() => signal(-pid, 'SIGKILL'), GRACE_MS);
  };
  const cancel = (): void => stop('cancelled');
  const deadline = options.timeoutSeconds ? afterAwake(options.timeoutSeconds, () => stop('timeout')) : null;
  const idle = options.idleSeconds ? afterAwake(options.idleSeconds, () => stop('idle')) : null;
  options.signal?.addEventListener('abort', cancel);
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (chunk: Buffer) => {
      idle?.restart();
      options.onOutput(chunk, name);
    });
  }

  // The `close` event would also wait for every descendant that still holds stdout.
  const exitCode = await new Promise<number | null>((done) => child.once('exit', done));
  const durationMs = Math.round(performance.now() - started);
  deadline?.stop();
  idle?.stop();
  clearTimeout(force);
  options.signal?.removeEventListener('abort', cancel);
  signal(-pid, 'SIGKILL');
  await tree.kill();
  await drain([child.stdout, child.stderr]);
  for (const stream of child.stdio) stream?.destroy();
  return { ending, exitCode, durationMs };
}

interface CollectOptions extends Omit<SuperviseOptions, 'onOutput' | 'idleSeconds'> {
  timeoutSeconds: number;
  /** The limit holds for each stream. More on stdout is a failure, since its reader needs all of it. */
  maxBytes: number;
}

interface Collected {
  stdout: string;
  stderr: string;
  /** The failure is worded to follow the command's name, and is null after a success. */
  failure: string | null;
}

/** Supervises a command whose output is wanted whole, once it has ended. */
export async function collect(argv: readonly string[], options: CollectOptions): Promise<Collected> {
  const output = { stdout: new TailBuffer(options.maxBytes), stderr: new TailBuffer(options.maxBytes) };
  const { ending, exitCode } = await supervise(argv, {
    ...options,
    onOutput: (chunk, stream) => output[stream].push(chunk),
  });
  const failure = (): string | null => {
    if (ending === 'timeout') return `did not finish within ${options.timeoutSeconds} seconds`;
    if (exitCode === null) return 'was ended by a signal';
    if (exitCode !== 0) return `exited with code ${exitCode}`;
    return output.stdout.overflowed ? `printed more than ${options.maxBytes / MB} MB` : null;
  };
  return { stdout: output.stdout.text(), stderr: output.stderr.text(), failure: failure() };
}

/** Starts the leader of a new process group. execa's own streams and promises would be unused here. */
function start(
  argv: readonly string[],
  { cwd, env, marker, sandbox }: SpawnOptions,
  runId: string,
): ChildProcessWithoutNullStreams {
  try {
    return spawn('/bin/sh', ['-c', LIFELINE, 'ctxd', ...sandbox, ...argv], {
      cwd,
      env: { ...env, PWD: cwd, [marker]: runId },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      detached: true,
    });
  } catch (error) {
    throw cannotStart(argv, error);
  }
}

function cannotStart([program]: readonly string[], cause: unknown): CtxdError {
  return new CtxdError(`Cannot start ${program}: ${messageOf(cause)}`);
}

/** Until then there are only the lifeline and bubblewrap's two processes, which all outlast a SIGTERM to the others. */
function hasStartedInside(living: number[]): boolean {
  return living.length > SANDBOX_PROCESSES;
}

/** Reads what is still in the pipes, without waiting for a holder that could not be found. */
async function drain(streams: Readable[]): Promise<void> {
  const ended = Promise.allSettled(streams.map((stream) => finished(stream, { writable: false })));
  await Promise.race([ended, sleep(DRAIN_MS, undefined, { ref: false })]);
}

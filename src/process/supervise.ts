import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { CtxdError } from '../core/errors.ts';
import { afterAwake } from './awake-timer.ts';
import type { Env } from './exec.ts';
import { Family, signal } from './family.ts';

/** What every process of a job shares. */
export interface Enclosure {
  cwd: string;
  /** The whole environment. */
  env: Env;
  /** The name of the variable that marks the process and its descendants as this daemon's. */
  marker: string;
  /** The words that put a command into the sandbox; none without one. */
  sandbox: readonly string[];
  signal?: AbortSignal;
}

export interface SuperviseOptions extends Enclosure {
  /** Written to stdin, which is then closed. */
  input?: string;
  timeoutSeconds?: number | null;
  /** Ends the process when it has printed nothing for this long. */
  idleSeconds?: number | null;
  /** Nothing is buffered here: what the callback does not keep is gone. */
  onOutput(chunk: Buffer, stream: 'stdout' | 'stderr'): void;
}

export interface Supervised {
  ending: 'exited' | 'timeout' | 'idle' | 'cancelled';
  /** Null when a signal ended it. */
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
  const family = Family.startingNow(`${options.marker}=${runId}`);
  const child = execa('/bin/sh', ['-c', LIFELINE, 'ctxd', ...options.sandbox, ...argv], {
    cwd: options.cwd,
    env: { ...options.env, PWD: options.cwd, [options.marker]: runId },
    extendEnv: false,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) throw new CtxdError(`Cannot start ${argv[0]}: ${(await child).originalMessage}`);
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(options.input);

  let ending: Supervised['ending'] = 'exited';
  let force: NodeJS.Timeout | undefined;
  const stop = (why: Supervised['ending']): void => {
    if (force) return;
    ending = why;
    // Taken now, while parents still lead to children that left the group.
    const living = family.living();
    // bubblewrap would die at once and take the program with it, before that could report its cost or tidy up.
    const inSandbox = options.sandbox.length > 0 && hasStartedInside(living);
    const warned = inSandbox ? living.filter((member) => member !== pid) : [-pid];
    for (const member of warned) signal(member, 'SIGTERM');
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

  // Not execa's promise: that also waits for every descendant that still holds stdout.
  const exitCode = await new Promise<number | null>((done) => child.once('exit', done));
  const durationMs = Math.round(performance.now() - started);
  deadline?.stop();
  idle?.stop();
  clearTimeout(force);
  options.signal?.removeEventListener('abort', cancel);
  signal(-pid, 'SIGKILL');
  await family.kill();
  await drain([child.stdout, child.stderr]);
  for (const stream of child.stdio) stream?.destroy();
  return { ending, exitCode, durationMs };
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

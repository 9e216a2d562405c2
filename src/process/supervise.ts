import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError, messageOf } from '../core/errors.ts';
import { afterAwake } from './awake-timer.ts';
import { dropStandby, startQuickly } from './standby.ts';
import type { SpawnOptions, Started } from './start.ts';
import { signal } from './tree.ts';

export interface SuperviseOptions extends SpawnOptions {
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

/** Runs an agent, a check or a server. When it returns, nothing that the program started is left. */
export async function supervise(argv: readonly string[], options: SuperviseOptions): Promise<Supervised> {
  if (options.signal?.aborted) return { ending: 'cancelled', exitCode: null, durationMs: 0 };
  const started = performance.now();
  const { child, tree } = startOrExplain(argv, options);
  const { pid } = child;
  if (pid === undefined) throw cannotStart(argv, (await once(child, 'error'))[0]);
  child.stdin.end(options.input);

  let ending: Supervised['ending'] = 'exited';
  let force: NodeJS.Timeout | undefined;
  const stop = (why: Supervised['ending']): void => {
    if (force) return;
    ending = why;
    // Taken now, while parents still lead to children that left the group.
    const living = tree.living();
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

  // Not `close`, which also waits for every descendant that still holds stdout.
  const exitCode = await new Promise<number | null>((done) => child.once('exit', done));
  const durationMs = Math.round(performance.now() - started);
  deadline?.stop();
  idle?.stop();
  clearTimeout(force);
  options.signal?.removeEventListener('abort', cancel);
  signal(-pid, 'SIGKILL');
  await tree.kill();
  if (ending !== 'exited') await dropStandby(options.cwd);
  await drain([child.stdout, child.stderr]);
  for (const stream of child.stdio) stream?.destroy();
  return { ending, exitCode, durationMs };
}

function startOrExplain(argv: readonly string[], spawnOptions: SpawnOptions): Started {
  try {
    return startQuickly(argv, spawnOptions);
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

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Env } from './run.ts';
import { ProcessTree } from './tree.ts';

/** What every process of a job shares. */
export interface SpawnOptions {
  cwd: string;
  /** The whole environment. */
  env: Env;
  /** The name of the variable that marks the process and its descendants as this daemon's. */
  marker: string;
  /** The words that put a command into the sandbox; none without one. */
  sandbox: readonly string[];
  signal?: AbortSignal;
}

export interface Started {
  /** The leader of a new process group. It has no pid if it could not be started. */
  child: ChildProcessWithoutNullStreams;
  tree: ProcessTree;
}

/**
 * Descriptor 3 is a pipe from this process. It closes however we die, even by `kill -9`, and the subshell then ends the
 * whole process group.
 */
const LIFELINE = '(trap "" TERM; read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Not through execa, whose own streams and promises would be unused here, and slow every check. */
export function start(argv: readonly string[], { cwd, env, marker, sandbox }: SpawnOptions): Started {
  const runId = randomUUID();
  const tree = ProcessTree.startingNow(`${marker}=${runId}`);
  const child = spawn('/bin/sh', ['-c', LIFELINE, 'ctxd', ...sandbox, ...argv], {
    cwd,
    env: { ...env, PWD: cwd, [marker]: runId },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  // A program may exit without reading its input.
  if (child.pid !== undefined) child.stdin.on('error', () => {});
  return { child, tree };
}

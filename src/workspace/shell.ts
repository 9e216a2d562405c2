import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { CtxdError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Activity } from '../core/schema/job.ts';
import { duration } from '../core/text.ts';
import { HeadTailBuffer } from '../process/buffers.ts';
import type { SpawnOptions } from '../process/supervise.ts';
import { supervise } from '../process/supervise.ts';

export interface ShellResult {
  exitCode: number | null;
  /** The reason is worded to follow the command, and is null after exit 0. */
  red: string | null;
  /** stdout and stderr stay in the order in which they came. The middle of a flood is left out. */
  output: string;
  durationMs: number;
  timedOut?: boolean;
}

/** The job was ended from outside. What was under way proves nothing. */
export class Cancelled extends Error {}

const FULL_BELOW_BYTES = 256 * 1024;

/** Runs one line of the user's with `sh -c`. */
export async function runShell(
  command: string,
  spawnOptions: SpawnOptions,
  timeoutSeconds: number,
  report: (activity: Activity) => void,
): Promise<ShellResult> {
  const decoder = new StringDecoder();
  const kept = new HeadTailBuffer(LIMITS.checkOutputBytes / 2);
  // One pipe for both streams keeps their order.
  const { ending, exitCode, durationMs } = await supervise(['sh', '-c', `exec 2>&1; ${command}`], {
    ...spawnOptions,
    timeoutSeconds,
    onOutput(chunk) {
      // The log is full by then, and text would only be garbage.
      if (kept.bytes <= LIMITS.logBytes) report({ type: 'output', text: decoder.write(chunk) });
      kept.push(chunk);
    },
  });
  if (ending === 'cancelled') throw new Cancelled();
  if (exitCode !== 0) assertRoom(spawnOptions.cwd);
  const output = kept.text();
  if (ending === 'timeout') {
    return {
      exitCode: null,
      red: `timed out after ${duration(timeoutSeconds * 1000)}`,
      output,
      durationMs,
      timedOut: true,
    };
  }
  const red = exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
  return { exitCode, red: exitCode === 0 ? null : red, output, durationMs };
}

/** A failure on a full disk says nothing about the feature. */
export function assertRoom(folder: string): void {
  // The job may have deleted its own folder.
  const { blocks, bsize, bfree, bavail } = statfsSync(dirname(folder));
  const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
  // Some network file systems report no size at all.
  if (blocks > 0 && free < FULL_BELOW_BYTES) throw new CtxdError(`No space left on the disk of ${folder}.`);
}

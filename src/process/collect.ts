import { MB } from '../core/limits.ts';
import { TailBuffer } from './buffers.ts';
import { type SuperviseOptions, supervise } from './supervise.ts';

interface CollectOptions extends Omit<SuperviseOptions, 'onOutput' | 'idleSeconds'> {
  timeoutSeconds: number;
  /** For each stream. More on stdout is a failure, since its reader needs all of it. */
  maxBytes: number;
}

interface Collected {
  stdout: string;
  stderr: string;
  /** In words that follow the command's name. Null if it succeeded. */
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

import { LIMITS } from '../../core/limits.ts';
import { oneLine } from '../../core/text.ts';
import { supervise } from '../../process/supervise.ts';
import { Tail } from '../../process/tail.ts';

export interface UserShell {
  /** The top of the user's checkout. */
  root: string;
  signal?: AbortSignal;
}

const TIMEOUT_SECONDS = 120;
const STDERR_BYTES = 600;

/** Runs a line of the user's as they would: in their checkout, with their environment. */
export async function runUserCommand(
  command: string,
  { root, signal }: UserShell,
  input?: string,
): Promise<{ stdout: string; failure: string | null }> {
  const output = { stdout: new Tail(LIMITS.inputFileBytes), stderr: new Tail(STDERR_BYTES) };
  const { ending, exitCode } = await supervise(['sh', '-c', command], {
    cwd: root,
    env: process.env,
    // Not a daemon's marker: one that starts meanwhile would take the command for a leftover.
    marker: 'CTXD_MEASURE',
    sandbox: [],
    signal,
    input,
    timeoutSeconds: TIMEOUT_SECONDS,
    onOutput: (chunk, stream) => output[stream].push(chunk),
  });
  const said = oneLine(output.stderr.text(), STDERR_BYTES);
  const failed = (how: string): { stdout: string; failure: string } => ({
    stdout: output.stdout.text(),
    failure: `\`${oneLine(command)}\` ${how}${said ? `: ${said}` : '.'}`,
  });
  if (ending === 'timeout') return failed(`did not finish within ${TIMEOUT_SECONDS} seconds`);
  if (exitCode !== 0) return failed(exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`);
  if (output.stdout.overflowed) return failed(`printed more than ${LIMITS.inputFileBytes / 2 ** 20} MB`);
  return { stdout: output.stdout.text(), failure: null };
}

import { LIMITS } from '../../core/limits.ts';
import { oneLine } from '../../core/text.ts';
import { collect } from '../../process/supervise.ts';

export interface UserShell {
  /** The top of the user's checkout. */
  root: string;
  signal?: AbortSignal;
}

const TIMEOUT_SECONDS = 120;
const STDERR_SHOWN = 600;

/** Runs a line of the user's as they would: in their checkout, with their environment. */
export async function runUserCommand(
  command: string,
  { root, signal }: UserShell,
  input?: string,
): Promise<{ stdout: string; failure: string | null }> {
  const { stdout, stderr, failure } = await collect(['sh', '-c', command], {
    cwd: root,
    env: process.env,
    // Not a daemon's marker: one that starts meanwhile would take the command for a leftover.
    marker: 'CTXD_MEASURE',
    sandbox: [],
    signal,
    input,
    timeoutSeconds: TIMEOUT_SECONDS,
    maxBytes: LIMITS.inputFileBytes,
  });
  const said = oneLine(stderr.slice(-STDERR_SHOWN), STDERR_SHOWN);
  return { stdout, failure: failure && `\`${oneLine(command)}\` ${failure}${said ? `: ${said}` : '.'}` };
}

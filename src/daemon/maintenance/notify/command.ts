import { CtxdError } from '../../../core/errors.ts';
import { oneLine } from '../../../core/text.ts';
import { jobMarker, type Project } from '../../../files/project.ts';
import { supervise } from '../../../process/supervise.ts';
import type { Notification } from './notification.ts';

/** The outer shell ends at once on SIGTERM and takes the rest with it, even if the user's line ignores that signal. */
const RUN_LINE = 'sh -c "$1"; exit $?';
const STDERR_KEPT = 2000;

/** Runs the user's line in their checkout. The notification holds agents' words, so it is never part of that line. */
export async function runCommand(
  line: string,
  notification: Notification,
  project: Project,
  signal: AbortSignal,
): Promise<void> {
  let stderr = '';
  const { exitCode } = await supervise(['sh', '-c', RUN_LINE, 'ctxd', line], {
    cwd: project.root,
    env: {
      ...process.env,
      CTXD_EVENT: notification.event,
      CTXD_FEATURE_ID: notification.featureId ?? '',
      CTXD_REASON: notification.reason,
      CTXD_MESSAGE: notification.message,
      CTXD_REPOSITORY: notification.repository,
    },
    input: `${JSON.stringify(notification)}\n`,
    marker: jobMarker(project),
    sandbox: [],
    signal,
    onOutput: (chunk, stream) => {
      if (stream === 'stderr' && stderr.length < STDERR_KEPT) stderr += chunk;
    },
  });
  // Its last word is left out, since a secret that is cut in two is no longer recognised.
  const said = oneLine(stderr, STDERR_KEPT).replace(/\S*…$/, '…');
  if (exitCode !== 0) throw new CtxdError(`it exited with ${exitCode}${said && ` and said "${said}"`}`);
}

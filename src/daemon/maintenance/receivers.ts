import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError, messageOf } from '../../core/errors.ts';
import type { FeatureState } from '../../core/machine/state.ts';
import { isWebUrl, oneLine } from '../../core/text.ts';
import { jobMarker, type Project } from '../../files/project.ts';
import { supervise } from '../../process/supervise.ts';

export interface News {
  event: 'blocked' | 'needs_approval' | 'paused' | 'done' | 'drift';
  featureId: string | null;
  /**
   * The reason is that of the block or the pause, or drift's severity. For `done` it is `all_passing` or
   * `some_blocked`.
   */
  reason: string;
  message: string;
}

/** `notify.command` reads this as JSON on stdin, so users depend on its keys. */
export interface Notification extends News {
  at: string;
  /** The repository is named by the path of its top folder. */
  repository: string;
  counts: Record<FeatureState, number>;
}

const WAIT_MS = {
  /** A notification waits this long for the one before it, which keeps the order wherever the receiver is healthy. */
  forTurn: 1000,
  forAnswer: 30_000,
  /** A daemon that ends waits this long for all that are left. */
  atClose: 4000,
};
const MOST_UNANSWERED = 50;

/** The outer shell ends at once on SIGTERM and takes the rest with it, even if the user's line ignores that signal. */
const RUN_LINE = 'sh -c "$1"; exit $?';
const STDERR_KEPT = 2000;

/** Slack refuses a longer section. */
const SLACK_LENGTH = 3000;
const SLACK_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Sends notifications to one receiver, in order. Each is tried once, and a failure is only a warning. */
export class NotificationQueue {
  private readonly unanswered = new Map<Promise<void>, AbortController>();
  private latest: Promise<void> = Promise.resolve();

  constructor(
    private readonly name: string,
    private readonly warn: (message: string) => void,
  ) {}

  add(event: News['event'], deliver: (signal: AbortSignal) => Promise<void>): void {
    const fail = (cause: string): void => this.warn(`${this.name} failed for "${event}": ${cause}.`);
    if (this.unanswered.size >= MOST_UNANSWERED && event !== 'done') {
      fail(`${MOST_UNANSWERED} earlier notifications are still unanswered`);
      return;
    }
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), WAIT_MS.forAnswer);
    const delivery = Promise.race([this.latest, sleep(WAIT_MS.forTurn, undefined, { ref: false })])
      .then(() => deliver(timeout.signal))
      .catch((error) => fail(timeout.signal.aborted ? 'it did not answer in time' : messageOf(error)))
      .finally(() => {
        clearTimeout(timer);
        this.unanswered.delete(delivery);
      });
    this.unanswered.set(delivery, timeout);
    this.latest = delivery;
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      for (const timeout of this.unanswered.values()) timeout.abort();
    }, WAIT_MS.atClose);
    await Promise.all(this.unanswered.keys());
    clearTimeout(timer);
  }
}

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

/** The URL is a secret, so no error from here quotes it. No redirect is followed. */
export async function postWebhook(url: string, notification: Notification, signal: AbortSignal): Promise<void> {
  if (!isWebUrl(url)) throw new CtxdError('it is no http or https URL');
  const { request } = new URL(url).protocol === 'https:' ? await import('node:https') : await import('node:http');
  const options = { method: 'POST', headers: { 'content-type': 'application/json' }, agent: false, signal };
  const status = await new Promise<number>((done, fail) => {
    request(url, options, (response) => {
      done(response.statusCode ?? 0);
      response.destroy();
    })
      .on('error', (error: NodeJS.ErrnoException) => fail(new CtxdError(`it cannot be reached (${error.code})`)))
      .end(JSON.stringify(slackBody(notification)));
  });
  if (status < 200 || status >= 300) throw new CtxdError(`it answered with HTTP ${status}`);
}

/**
 * Mentions and links are written in angle brackets, which are escaped. Slack shows the plain-text block, in which it
 * does not link bare addresses either; `text` is for its alerts and for other services.
 */
export function slackBody({ repository, message }: Pick<Notification, 'repository' | 'message'>): object {
  const escaped = `ctxd in ${basename(repository)}: ${message}`.replace(/[&<>]/g, (each) => SLACK_ESCAPES[each] ?? '');
  const text = [...escaped].slice(0, SLACK_LENGTH).join('');
  return {
    text,
    blocks: [{ type: 'section', text: { type: 'plain_text', text, emoji: false } }],
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  };
}

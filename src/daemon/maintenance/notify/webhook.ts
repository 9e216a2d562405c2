import { basename } from 'node:path';
import { CtxdError } from '../../../core/errors.ts';
import { isWebUrl } from '../../../core/text.ts';
import type { Notification } from './notification.ts';

/** Slack refuses a longer section. */
const SLACK_LENGTH = 3000;
const SLACK_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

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

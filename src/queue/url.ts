import type { Team } from '../core/team.ts';

/** The team file is usually committed, so the password, or the whole URL, can come from the environment instead. */
export function queueUrl({ queue }: Team): string | null {
  const text = process.env.CTXD_QUEUE_URL || queue.url;
  const password = process.env.CTXD_QUEUE_PASSWORD;
  if (text === null || !password || !URL.canParse(text)) return text;
  const url = new URL(text);
  url.password = encodeURIComponent(password);
  return url.href;
}

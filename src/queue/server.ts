import type { BackendFactory, QueueOptions } from 'bullmq';
import { CtxdError, messageOf } from '../core/errors.ts';
import { MINUTE_MS } from '../core/limits.ts';
import type { Team } from '../core/team.ts';

export interface Server {
  backend: 'redis' | 'embedded';
  /** The description is shown to people, so it never holds a password. */
  description: string;
  options: Pick<QueueOptions, 'connection' | 'prefix' | 'skipVersionCheck'>;
  createBackend: BackendFactory;
  close(): Promise<void>;
}

const TIMEOUT_SECONDS = 5;

/** The team file is usually committed, so the password, or the whole URL, can come from the environment instead. */
export function queueUrl({ queue }: Team): string | null {
  const text = process.env.CTXD_QUEUE_URL || queue.url;
  const password = process.env.CTXD_QUEUE_PASSWORD;
  if (text === null || !password || !URL.canParse(text)) return text;
  const url = new URL(text);
  url.password = encodeURIComponent(password);
  return url.href;
}

/** A Redis client waits for ever for a server that is down or frozen. The request itself is not withdrawn. */
export async function withTimeout<Answer>(request: Promise<Answer>, server = 'it'): Promise<Answer> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, fail) => {
    const giveUp = (): void => fail(new CtxdError(`${server} did not answer in ${TIMEOUT_SECONDS} seconds`));
    timer = setTimeout(giveUp, TIMEOUT_SECONDS * 1000);
  });
  try {
    return await Promise.race([request, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Only the cause's message is kept, since a Redis error holds its command, and that may be AUTH. */
export function serverError({ description }: Server, cause: unknown): CtxdError {
  return new CtxdError(`The queue (${description}) failed: ${messageOf(cause)}. Run \`ctxd doctor\`.`);
}

/** Every queue reports each failed reconnection, which would fill a night's log, so a message passes once a minute. */
export function withoutRepeats(warn: (message: string) => void): (message: string) => void {
  const warnedAt = new Map<string, number>();
  return (message) => {
    if (performance.now() - (warnedAt.get(message) ?? -Infinity) < MINUTE_MS) return;
    warnedAt.set(message, performance.now());
    warn(message);
  };
}

import type { Trouble } from '../core/agent.ts';
import { oneLine } from '../core/text.ts';

const MESSAGE_CHARACTERS = 600;
const OUTAGE_WAIT_MS = 2 * 60_000;

/** Why a run did not finish. Without `trouble` it is the attempt's own failure. */
export interface Failure {
  message: string;
  trouble: Trouble | null;
}

export function plainFailure(message: string): Failure {
  return { message: oneLine(message, MESSAGE_CHARACTERS), trouble: null };
}

/** `retryAtMs` is a time since the epoch. Anything that is no such time counts as unknown. */
export function troubled(kind: Trouble['kind'], text: string, retryAtMs: number | null = null): Failure {
  const { message } = plainFailure(text);
  // toJSON gives null for an invalid date, where toISOString throws.
  const retryAt = retryAtMs === null ? null : new Date(retryAtMs).toJSON();
  return { message, trouble: { kind, message, retryAt } };
}

/** A server error or a refused connection, which waiting is likely to cure. */
export function outage(message: string): Failure {
  return troubled('unavailable', message, Date.now() + OUTAGE_WAIT_MS);
}

/** What an HTTP status from the model's API means for the run. */
export function failureOfStatus(status: number, message: string, retryAtMs: number | null = null): Failure {
  // 402 is an empty account. Like a bad key, it needs a person.
  if ([401, 402, 403].includes(status)) return troubled('auth', message);
  // The model or the endpoint does not exist, so every feature would fail alike.
  if (status === 404) return troubled('unavailable', message);
  if (status === 429) return troubled('rate_limit', message, retryAtMs);
  return status === 408 || status >= 500 ? outage(message) : plainFailure(message);
}

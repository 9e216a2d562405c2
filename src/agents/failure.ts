import { MINUTE_MS } from '../core/limits.ts';
import type { AgentError } from '../core/schema/agent.ts';
import { oneLine } from '../core/text.ts';

const MESSAGE_CHARACTERS = 600;
const OUTAGE_WAIT_MS = 2 * MINUTE_MS;

/** Google answers a bad key, and Anthropic an empty account, with a plain 400. */
const BAD_ACCOUNT = /API key (not valid|expired)|credit balance is too low/i;
const TOO_LONG = /context (window|length)|prompt is too long|input token count/i;
const NO_CONNECTION = /connect|fetch failed|timed out|timeout|socket|ECONN|ENOTFOUND/i;

/** A failure without `trouble`, the stored name of an infrastructure error, is the attempt's own. */
export interface RunFailure {
  message: string;
  trouble: AgentError | null;
}

export function plainFailure(message: string): RunFailure {
  return { message: oneLine(message, MESSAGE_CHARACTERS), trouble: null };
}

/** `retryAtMs` is a time since the epoch. Anything that is no such time counts as unknown. */
export function infrastructureFailure(
  kind: AgentError['kind'],
  text: string,
  retryAtMs: number | null = null,
): RunFailure {
  const { message } = plainFailure(text);
  // toJSON gives null for an invalid date, where toISOString throws.
  const retryAt = retryAtMs === null ? null : new Date(retryAtMs).toJSON();
  return { message, trouble: { kind, message, retryAt } };
}

/** An outage is a server error or a refused connection, which waiting is likely to cure. */
export function outage(message: string): RunFailure {
  return infrastructureFailure('unavailable', message, Date.now() + OUTAGE_WAIT_MS);
}

export interface ApiError {
  /** The message must be the CLI's own report, and never anything that the agent read or said. */
  message: string;
  status?: number | null;
  retryAtMs?: number | null;
}

/** Classifies an error from the model's API. `working` says whether the model had already used a tool. */
export function apiFailure({ message, status, retryAtMs }: ApiError, working: boolean): RunFailure {
  if (status === 429) return infrastructureFailure('rate_limit', message, retryAtMs);
  // 402 is an empty account. Like a bad key, it needs a person.
  if (status === 401 || status === 402 || status === 403 || BAD_ACCOUNT.test(message))
    return infrastructureFailure('auth', message);
  if (TOO_LONG.test(message) || status === 413) return plainFailure(message);
  const isOutage = status ? status === 408 || status >= 500 : NO_CONNECTION.test(message);
  if (isOutage) return outage(message);
  // A refusal of the very first request, such as for an unknown model, would meet every feature alike.
  return working ? plainFailure(message) : infrastructureFailure('unavailable', message);
}

/** Returns when a wait such as "try again in 2s" or "retry after 34.5s" is over, if the message names one. */
export function retryDelayEnd(message: string): number | null {
  const seconds = /(?:try again|retry) (?:in|after) ([\d.]+) ?s/i.exec(message)?.[1];
  return seconds ? Date.now() + Number(seconds) * 1000 : null;
}

/** Classifies an error that a CLI found worth retrying, of which its log gives only the words. */
export function transientFailure(message: string): RunFailure {
  return /\b429\b|quota|rate.?limit|usage limit/i.test(message)
    ? infrastructureFailure('rate_limit', message)
    : outage(message);
}

import { MINUTE_MS } from '../core/limits.ts';
import type { Transcript } from './transcript.ts';
import { outage, type RunFailure, retryDelayEnd, troubled } from './trouble.ts';

const LIMITED = /usage limit|rate limit/i;
const NEEDS_A_PERSON = /^Quota exceeded|^Missing environment variable|out of credits|(sign|log) in again|access token/i;
const OVERLOADED = /high demand|at capacity/i;
const STATUS = /(?:unexpected status|last status:) (\d{3})/;
/** In local time: "11:31 AM" for today, "Jan 2nd, 2027 9:05 PM" for another day. */
const RESET_TIME = /try again at (?:(\w{3} \d{1,2})\w\w(, \d{4}) )?(\d{1,2}:\d\d [AP]M)/i;

/** Codex reports an error as prose, with no code. */
export function codexFailure(message: string, transcript: Transcript): RunFailure {
  const status = Number(STATUS.exec(message)?.[1]) || null;
  if (!status && LIMITED.test(message)) return troubled('rate_limit', message, resetTime(message));
  if (!status && NEEDS_A_PERSON.test(message)) return troubled('auth', message);
  return OVERLOADED.test(message) ? outage(message) : transcript.failureOf({ message, status });
}

function resetTime(message: string): number | null {
  const match = RESET_TIME.exec(message);
  if (!match) return retryDelayEnd(message);
  const [, day, year, time] = match;
  // The seconds are not shown, so the limit may last to the end of that minute.
  return Date.parse(`${day ? day + year : new Date().toDateString()} ${time}`) + MINUTE_MS;
}

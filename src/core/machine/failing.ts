import type { Event } from '../schema/events.ts';
import type { BlockReason } from '../schema/feature.ts';
import type { Team } from '../team.ts';
import { count, listed } from '../text.ts';
import type { State } from './state.ts';

/** Each of these blocks has paid for every attempt that it was allowed. */
const OUT_OF_ATTEMPTS: BlockReason[] = ['attempts_exhausted', 'stuck', 'review_rejected'];

/** Returns the features that have failed in a row, once this event has happened. */
export function countFailures(failed: string[], event: Event): string[] {
  if (event.type === 'feature_passed' || (event.type === 'paused' && event.reason === 'failing')) return [];
  if (event.type === 'feature_removed') return failed.filter((id) => id !== event.featureId);
  if (event.type !== 'feature_blocked' || !OUT_OF_ATTEMPTS.includes(event.reason)) return failed;
  return failed.includes(event.featureId) ? failed : [...failed, event.featureId];
}

/** So many failures in a row are likely to share a cause, which the rest of the queue would pay for too. */
export function pauseIfFailing(state: State, events: readonly Event[], { limits, onBlocked }: Team): Event[] {
  const failed = events.reduce(countFailures, state.failedInARow);
  const isTooMany = limits.blockedInARow !== null && failed.length >= limits.blockedInARow;
  if (!isTooMany || failed === state.failedInARow || state.pause || onBlocked === 'halt') return [];
  const message =
    `${count(failed.length, 'feature')} in a row ran out of attempts: ${listed(failed)}. limits.blockedInARow is ` +
    `${limits.blockedInARow}. Look for a common cause with \`ctxd show ${failed.at(-1)}\`, then run \`ctxd resume\`.`;
  return [{ type: 'paused', reason: 'failing', message, until: null }];
}

import type { FeatureState, State } from '../../../core/machine/state.ts';
import type { Entry } from '../../../core/schema/events.ts';
import { count, listed, oneLine } from '../../../core/text.ts';
import { pauseTitle } from '../../../core/view/narrate.ts';
import { featureViews } from '../../../core/view/status.ts';

/** Something that a person should hear of. */
export interface News {
  event: 'blocked' | 'needs_approval' | 'paused' | 'done' | 'drift';
  featureId: string | null;
  /** A block reason, a pause reason or a drift severity. For `done`: `all_passing` or `some_blocked`. */
  reason: string;
  message: string;
}

/** What `notify.command` reads on stdin. */
export interface Notification extends News {
  at: string;
  /** The top of the checkout. */
  repository: string;
  counts: Record<FeatureState, number>;
}

export function newsIn(entry: Entry, state: State): News | null {
  switch (entry.type) {
    case 'feature_blocked': {
      const { featureId, reason, message } = entry;
      const feature = `${featureId} (${oneLine(state.features.get(featureId)?.spec.behavior ?? '', 80)})`;
      return reason === 'needs_approval'
        ? { event: reason, featureId, reason, message: `${feature} needs your approval: ${message}` }
        : { event: 'blocked', featureId, reason, message: `${feature} is blocked (${reason}): ${message}` };
    }
    case 'paused': {
      const { reason, message } = entry;
      return { event: 'paused', featureId: null, reason, message: `${pauseTitle(entry)}: ${message}` };
    }
    case 'drift_seen':
      if (!entry.drift || entry.message === null) return null;
      return { event: 'drift', featureId: null, reason: entry.drift.severity, message: entry.message };
    default:
      return null;
  }
}

/** For when no feature is left to work on. */
export function doneNews(state: State): News {
  const features = featureViews(state);
  const left = features.filter((feature) => feature.state !== 'passing').map(({ id }) => id);
  const passing = `${features.length - left.length} of ${count(features.length, 'feature')} passing`;
  const done = { event: 'done', featureId: null } as const;
  if (left.length === 0) return { ...done, reason: 'all_passing', message: `All done: ${passing}.` };
  const message = `Nothing more can be done: ${passing}, ${listed(left)} blocked. See \`ctxd status\`.`;
  return { ...done, reason: 'some_blocked', message };
}

import { sumOf } from '../core/lists.ts';
import { oneLine } from '../core/text.ts';
import { costText } from '../core/view/narrate.ts';
import type { FeatureView, StatusView } from '../core/view/status.ts';
import { describeLooks, type Look } from '../core/view/worth-a-look.ts';

/** `status` and the board group the features alike. */
export interface Groups {
  needing: FeatureView[];
  active: FeatureView[];
  /** Queued features are in the order of their turn, prerequisites aside. */
  queued: FeatureView[];
  /** A feature is held up if it is blocked only because a prerequisite is. */
  heldUp: FeatureView[];
  /** The latest landing comes first. */
  landed: FeatureView[];
}

export function groupFeatures({ features }: StatusView): Groups {
  const inState = (wanted: FeatureView['state']): FeatureView[] => features.filter(({ state }) => state === wanted);
  const isRefactor = ({ kind }: FeatureView): number => Number(kind === 'refactor');
  return {
    needing: features.filter(needsPerson),
    active: inState('active'),
    queued: inState('not_started').sort((a, b) => isRefactor(a) - isRefactor(b) || a.priority - b.priority),
    heldUp: inState('blocked').filter(({ blocked }) => blocked?.reason === 'dependency'),
    landed: inState('passing').sort((a, b) => ((a.since ?? '') < (b.since ?? '') ? 1 : -1)),
  };
}

/**
 * Only a feature that is blocked for a reason of its own takes `ctxd retry`. One that a prerequisite holds up just
 * waits.
 */
export function needsPerson({ blocked }: FeatureView): boolean {
  return blocked !== null && blocked.reason !== 'dependency';
}

/** `ctxd approve` and `ctxd reject` apply to what a feature waits for, or as a rating of what it landed. */
export function takesApproval({ blocked, commit }: FeatureView): boolean {
  return blocked?.reason === 'needs_approval' || commit !== null;
}

/** Says how many of the landed features that nobody has rated are worth a look. It is empty where there are none. */
export function summarizeLooks({ worthALook, features }: StatusView): string {
  return describeLooks(
    worthALook.length,
    features.filter(({ state, approved }) => state === 'passing' && approved === null).length,
  );
}

/** Tells whether one of its reasons is a finding that `ctxd fix` can still queue. */
export function hasFindingToFix({ reasons }: Look): boolean {
  return reasons.some((reason) => /^Finding \d+:/.test(reason));
}

export function describeTotalCost({ features }: StatusView): string {
  const hasCost = features.some(({ costUsd }) => costUsd !== null);
  const total = hasCost ? sumOf(features, ({ costUsd }) => costUsd ?? 0) : null;
  const complete = features.every(({ costComplete }) => costComplete);
  return costText(total, complete);
}

/** Puts the reason and the message on one line. The message names the next command, unless a person wrote it. */
export function explainBlock({ id, blocked }: FeatureView): string {
  if (!blocked) return '';
  const why = `${blocked.reason}: ${oneLine(blocked.message, 1500)}`;
  return why.includes('`ctxd ') ? why : `${why} (\`ctxd retry ${id}\` releases it)`;
}

/** A finished plan is shown while it is the latest, or while it has assumptions and a feature that is worth a look. */
export function plansToShow({ plans, worthALook }: StatusView): StatusView['plans'] {
  const looks = new Set(worthALook.map(({ id }) => id));
  return plans.filter(
    ({ features, passing, assumptions }, index) =>
      passing < features.length ||
      index === plans.length - 1 ||
      (assumptions.length > 0 && features.some((id) => looks.has(id))),
  );
}

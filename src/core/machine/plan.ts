import type { Kind } from '../kinds.ts';
import type { Draft } from '../schema/feature.ts';
import { listed } from '../text.ts';
import { findCycle } from './specs.ts';

interface Planned {
  id?: string | null;
  behavior: string;
  verification?: string | null;
  kind?: Kind | null;
  dependsOn?: string[] | null;
  journey?: boolean | null;
}

/** Turns the Planner's features into drafts. The journey follows all that it goes through, and refactoring comes last. */
export function tidyPlan(features: readonly Planned[]): Draft[] {
  const last = features.findLast(({ journey }) => journey);
  const rank = ({ kind, journey }: Draft): number => (journey ? 1 : kind === 'refactor' ? 2 : 0);
  return features
    .map((feature): Draft => {
      const { id, behavior, verification, kind, dependsOn } = feature;
      const draft = { id: id || undefined, behavior, dependsOn: dependsOn ?? [] };
      // The journey's test is written when its turn comes, however the Planner has labelled it.
      if (feature === last) return { ...draft, verification: null, journey: true };
      return { ...draft, verification: verification?.trim() || null, kind: kind ?? undefined };
    })
    .sort((a, b) => rank(a) - rank(b));
}

/** Returns the reason why a plan cannot be queued as it is, or null. */
export function planProblem(drafts: readonly Draft[], existingIds: readonly string[]): string | null {
  const steps = drafts.flatMap(({ id, dependsOn = [] }) => (id === undefined ? [] : { id, dependsOn }));
  const byId = new Map(steps.map((step) => [step.id, step]));
  if (byId.size < steps.length) return 'Two features have the same id.';
  const unknown = drafts
    .flatMap(({ dependsOn = [] }) => dependsOn)
    .filter((id) => !byId.has(id) && !existingIds.includes(id));
  if (unknown.length > 0) return `dependsOn names ${listed(unknown)}, which is no feature's id.`;
  const journey = drafts.find((draft) => draft.journey)?.id ?? '';
  const early = drafts.find(({ kind, dependsOn }) => kind !== 'refactor' && dependsOn?.includes(journey));
  if (early)
    return `The journey waits for every feature but the refactors, so "${early.behavior}" cannot depend on it.`;
  const cycle = findCycle(steps, byId);
  return cycle && `These features depend on each other in a cycle: ${listed(cycle)}.`;
}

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
}

/** The Planner's features as drafts, with refactoring last. */
export function tidyPlan(features: readonly Planned[]): Draft[] {
  return features
    .map(({ id, behavior, verification, kind, dependsOn }) => ({
      id: id || undefined,
      behavior,
      verification: verification?.trim() || null,
      kind: kind ?? undefined,
      dependsOn: dependsOn ?? [],
    }))
    .sort((a, b) => Number(a.kind === 'refactor') - Number(b.kind === 'refactor'));
}

/** Why a plan could not be queued as it is, or null. */
export function planProblem(drafts: readonly Draft[], existingIds: readonly string[]): string | null {
  const steps = drafts.flatMap(({ id, dependsOn = [] }) => (id === undefined ? [] : { id, dependsOn }));
  const byId = new Map(steps.map((step) => [step.id, step]));
  if (byId.size < steps.length) return 'Two features have the same id.';
  const unknown = drafts
    .flatMap(({ dependsOn = [] }) => dependsOn)
    .filter((id) => !byId.has(id) && !existingIds.includes(id));
  if (unknown.length > 0) return `dependsOn names ${listed(unknown)}, which is no feature's id.`;
  const cycle = findCycle(steps, byId);
  return cycle && `These features depend on each other in a cycle: ${listed(cycle)}.`;
}

import type { Feature, State } from './state.ts';

/** Picks among the ready features by priority and then by age, with refactors last. */
export function nextFeature(state: State, eligible: (feature: Feature) => boolean = () => true): Feature | undefined {
  let best: Feature | undefined;
  for (const feature of state.features.values()) {
    if (feature.status.state !== 'not_started' || (best && !goesBefore(feature, best))) continue;
    if (isReady(state, feature) && eligible(feature)) best = feature;
  }
  return best;
}

/** Maps each feature that cannot start to the blocked prerequisite that holds it up, however far back. */
export function heldUp(state: State): Map<string, string> {
  const dependents = new Map<string, string[]>();
  const frontier: [id: string, cause: string][] = [];
  for (const { spec, status } of state.features.values()) {
    if (status.state === 'blocked') frontier.push([spec.id, spec.id]);
    if (status.state !== 'not_started') continue;
    for (const prerequisite of spec.dependsOn) {
      if (!dependents.has(prerequisite)) dependents.set(prerequisite, []);
      dependents.get(prerequisite)?.push(spec.id);
    }
  }
  const causes = new Map<string, string>();
  for (const [id, cause] of frontier) {
    for (const dependent of dependents.get(id) ?? []) {
      if (causes.has(dependent)) continue;
      causes.set(dependent, cause);
      frontier.push([dependent, cause]);
    }
  }
  return causes;
}

/** A prerequisite can only be removed once it passes, so a missing one counts as met. */
function isReady(state: State, { spec }: Feature): boolean {
  return spec.dependsOn.every((id) => (state.features.get(id)?.status.state ?? 'passing') === 'passing');
}

function goesBefore({ spec: a }: Feature, { spec: b }: Feature): boolean {
  const byKind = Number(a.kind === 'refactor') - Number(b.kind === 'refactor');
  return (byKind || a.priority - b.priority) < 0;
}

import type { Feature, FeatureState, State } from '../machine/state.ts';
import type { Draft, Spec } from '../schema/feature.ts';

/** A plan exists only in the journal, so no list names one. */
type Listed = Required<Omit<Draft, 'plan' | 'journey'>>;

export type ListedFeature = Listed & { state: FeatureState };

const lines = new WeakMap<Feature, string>();

/** Writes the list that lands with a feature, one line each, as things will stand once this one passes. */
export function featureList(state: State, landing: Feature | null, superseded: readonly string[] = []): string {
  const lineOf = (feature: Feature): string => {
    if (feature === landing) return line(feature.spec, 'passing');
    // A feature is replaced whenever it changes, so its line is made once.
    const known = lines.get(feature) ?? line(feature.spec, feature.status.state);
    lines.set(feature, known);
    return known;
  };
  return [...state.features.values()]
    .filter(({ spec }) => !superseded.includes(spec.id))
    .map(lineOf)
    .join('');
}

/** Lists every feature for an export. A prerequisite that has been removed counts as met, so it is not named. */
export function listedFeatures({ features }: State): ListedFeature[] {
  return [...features.values()].map(({ spec, status }) => ({
    ...listedFeature(spec, status.state),
    dependsOn: spec.dependsOn.filter((id) => features.has(id)),
  }));
}

/** Returns the draft that would give this feature again. */
export function draftFor(spec: Spec): Listed {
  const {
    pins,
    origin,
    suggested: _suggested,
    planned: _planned,
    groundwork: _groundwork,
    plan: _plan,
    journey: _journey,
    ...rest
  } = spec;
  const paths = (hidden: boolean): string[] => pins.filter((pin) => pin.hidden === hidden).map(({ path }) => path);
  const lacking = origin?.lacking ?? { pin: [], hidden: [] };
  return { ...rest, pin: [...paths(false), ...lacking.pin], hidden: [...paths(true), ...lacking.hidden] };
}

function listedFeature(spec: Spec, state: FeatureState): ListedFeature {
  const { id, behavior, verification, claimedDone, ...rest } = draftFor(spec);
  return { id, behavior, verification, state, ...rest, claimedDone: claimedDone || state === 'passing' };
}

/** Agents read this file, so until hidden pins have landed it says only how many there are. */
function line(spec: Spec, state: FeatureState): string {
  const { id, behavior, verification, pin, hidden, claimedDone, ...rest } = listedFeature(spec, state);
  const details =
    state === 'passing'
      ? { ...rest, pin: [...pin, ...hidden] }
      : { ...rest, pin, hiddenPins: hidden.length || null, claimedDone: claimedDone || null };
  const given = Object.entries(details).filter(
    ([, value]) => value !== null && !(Array.isArray(value) && value.length === 0),
  );
  return `${JSON.stringify({ id, behavior, verification, ...Object.fromEntries(given) })}\n`;
}

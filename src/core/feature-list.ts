import type { Draft, Spec } from './feature.ts';
import type { Feature, FeatureState, State } from './state.ts';

const lines = new WeakMap<Feature, string>();

/** The feature list that lands with a feature: one line each, as things stand once this one passes. */
export function featureList(state: State, landing: Feature): string {
  const lineOf = (feature: Feature): string => {
    if (feature === landing) return line(feature.spec, 'passing');
    // A feature is replaced whenever it changes, so its line is made once.
    const known = lines.get(feature) ?? line(feature.spec, feature.status.state);
    lines.set(feature, known);
    return known;
  };
  return [...state.features.values()].map(lineOf).join('');
}

/** The draft that would give this feature again. */
export function draftFor(spec: Spec): Required<Draft> {
  const { pins, origin: _origin, ...rest } = spec;
  const paths = (hidden: boolean): string[] => pins.filter((pin) => pin.hidden === hidden).map(({ path }) => path);
  return { ...rest, pin: paths(false), hidden: paths(true) };
}

/** Agents read this file, so it names no hidden pin before that has landed. */
function line(spec: Spec, state: FeatureState): string {
  const { id, behavior, verification, pin, hidden, claimedDone: _claim, ...rest } = draftFor(spec);
  const details = { ...rest, pin: state === 'passing' ? [...pin, ...hidden] : pin };
  const given = Object.entries(details).filter(
    ([, value]) => value !== null && !(Array.isArray(value) && value.length === 0),
  );
  return `${JSON.stringify({ id, behavior, verification, state, ...Object.fromEntries(given) })}\n`;
}

import { UsageError } from './errors.ts';
import type { Feature, State } from './machine/state.ts';
import { listed, oneLine } from './text.ts';

export const ID_PATTERN = /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/;

/** Gives out F01, F02 and so on, after every number used before and around the ids in `taken`. */
export function idGenerator(state: State, letter: keyof State['lastNumber'], taken = new Set<string>()): () => string {
  let number = state.lastNumber[letter];
  const next = (): string => `${letter}${String(++number).padStart(2, '0')}`;
  return () => {
    let id = next();
    while (state.features.has(id) || taken.has(id.toLowerCase())) id = next();
    return id;
  };
}

/** Ids differ by more than letter case, so `f01` can stand for `F01`. */
export function findFeature(state: State, id: string): Feature | undefined {
  const wanted = id.toLowerCase();
  return state.features.get(id) ?? [...state.features.values()].find(({ spec }) => spec.id.toLowerCase() === wanted);
}

export function featureNamed(state: State, id: string): Feature {
  const feature = findFeature(state, id);
  if (feature) return feature;
  const gone = state.superseded.find(({ spec }) => spec.id.toLowerCase() === id.toLowerCase());
  if (gone) {
    const name = gone.spec.id;
    throw new UsageError(
      `${name} was superseded by ${gone.supersededBy}, which deleted its test. See \`ctxd show ${name}\`.`,
    );
  }
  const known = state.features.size > 0 ? `There are ${listed([...state.features.keys()])}` : 'There are none yet';
  throw new UsageError(`There is no feature "${oneLine(id, 70)}". ${known}; see \`ctxd status\`.`);
}

export function attemptRef(featureId: string, attempt: number): string {
  return `refs/ctxd/attempts/${refPart(featureId)}/${attempt}`;
}

/** This ref keeps the objects of the latest job from being collected as garbage. */
export const JOB_REF = 'refs/ctxd/held/job';

/** This ref keeps a feature's latest candidate from being collected as garbage. */
export function candidateRef(featureId: string): string {
  return `refs/ctxd/held/candidates/${refPart(featureId)}`;
}

/** Keeps the verifier that the Planner wrote from being collected as garbage. */
export function pinsRef(featureId: string): string {
  return `refs/ctxd/pins/${refPart(featureId)}`;
}

/** Holds an interrupted dispatch's work. */
export function oneOffRef(errandId: string): string {
  return `refs/ctxd/errands/${errandId}`;
}

/** git refuses `..` in a ref, and a part that ends in `.` or `.lock`. An id may hold all three. */
function refPart(id: string): string {
  return id.replace(/\.(?=\.|$|lock$)/g, '%2E');
}

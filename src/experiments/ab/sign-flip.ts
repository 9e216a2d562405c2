export const ALPHA = 0.05;
/** With five tasks, even a clean sweep has p = 2/32. */
export const FEWEST_TASKS = Math.ceil(Math.log2(2 / ALPHA));

export type Interval = [low: number, high: number];

const EXACT_UP_TO = 20;
const SAMPLES = 100_000;
const SEED = 1;
/** Thirds do not add up exactly in floating point, and a tie must stay a tie. */
const TOLERANCE = 1e-9;

/**
 * Runs the two-sided paired sign-flip test. If the arms are equal, each task's difference was as likely to have the
 * other sign. The p-value is the share of sign patterns whose sum is at least as far from zero as the observed one.
 */
export function signFlipTest(differences: readonly number[]): { pValue: number; exact: boolean } {
  // A tie is the same under either sign.
  const untied = differences.filter((difference) => Math.abs(difference) > TOLERANCE);
  const total = untied.reduce((sum, difference) => sum + difference, 0);
  const { sums } = flipSigns(untied);
  let extreme = 0;
  for (const flipped of sums) if (Math.abs(total - 2 * flipped) >= Math.abs(total) - TOLERANCE) extreme++;
  return { pValue: extreme / sums.length, exact: untied.length <= EXACT_UP_TO };
}

/**
 * Returns the effects that the test would not reject, which lie between two order statistics of the flipped subsets'
 * means. It returns null with so few tasks that it rejects none.
 */
export function signFlipInterval(differences: readonly number[]): Interval | null {
  const { sums, sizes } = flipSigns(differences);
  const rank = Math.floor((ALPHA / 2) * sums.length);
  if (rank < 1) return null;
  const means = sums
    .map((sum, index) => sum / (sizes[index] ?? 0))
    .filter(Number.isFinite)
    .sort();
  return [means[rank - 1] ?? 0, means[means.length - rank] ?? 0];
}

/** Returns the least that the p-value can be with this many tasks. */
export function smallestPValue(tasks: number): number {
  return Math.min(1, 2 / 2 ** tasks);
}

/** Each sign pattern has the sum and the number of the values that it flips. The first pattern flips none. */
interface Flips {
  sums: Float64Array;
  sizes: Uint32Array;
}

function flipSigns(values: readonly number[]): Flips {
  return values.length <= EXACT_UP_TO ? everyFlip(values) : sampledFlips(values);
}

function everyFlip(values: readonly number[]): Flips {
  const sums = new Float64Array(2 ** values.length);
  const sizes = new Uint32Array(sums.length);
  for (const [position, value] of values.entries()) {
    const known = 2 ** position;
    for (let pattern = 0; pattern < known; pattern++) {
      sums[known + pattern] = (sums[pattern] ?? 0) + value;
      sizes[known + pattern] = (sizes[pattern] ?? 0) + 1;
    }
  }
  return { sums, sizes };
}

/** The observed pattern counts as one of the sample, which keeps the test valid and the p-value above zero. */
function sampledFlips(values: readonly number[]): Flips {
  const random = seededRandom(SEED);
  const sums = new Float64Array(SAMPLES);
  const sizes = new Uint32Array(SAMPLES);
  for (let pattern = 1; pattern < SAMPLES; pattern++) {
    let sum = 0;
    let size = 0;
    for (const value of values) {
      const flips = Math.round(random());
      sum += flips * value;
      size += flips;
    }
    sums[pattern] = sum;
    sizes[pattern] = size;
  }
  return { sums, sizes };
}

/** Gives the same numbers from 0 up to 1 for the same seed: a Weyl sequence through MurmurHash3's final mix. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

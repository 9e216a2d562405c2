import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulate } from '../../../scripts/bench/ab-simulation.ts';
import { compare, METRICS } from '../../../src/experiments/ab/compare.ts';
import { signFlipInterval, signFlipTest } from '../../../src/experiments/ab/sign-flip.ts';

const score = (successRate: number, costUsd: number | null = 1) => ({ successRate, firstAttemptRate: 0, costUsd });
const pairs = (n: number, control: number, test: number) =>
  Array(n).fill({ control: score(control), test: score(test) });

test.each([
  [[1, 1, 1, 1, 1], 2 / 32],
  [[-1, -1, -1, -1, -1, -1], 2 / 64],
  [[1, 1, 1, 1, 1, 1, 1, -1], 18 / 256],
  [[0, 0, 0], 1],
  [[1 / 3, 1 - 2 / 3, -(1 - 1 / 3)], 1],
  [[...Array(40).fill(0), 1, 1, 1], 2 / 8],
])('the exact p-value of %j is %d', (differences, pValue) => {
  expect(signFlipTest(differences)).toEqual({ pValue, exact: true });
});

test("it gives Fisher's result for Darwin's fifteen pairs of plants", () => {
  const eighthsOfAnInch = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48];
  expect(signFlipTest(eighthsOfAnInch).pValue).toBe(1726 / 32768);
  expect(signFlipInterval(eighthsOfAnInch)).toEqual([expect.closeTo(-0.167), 41]);
});

test('past twenty tasks it samples, repeatably, and comes close to the binomial value', () => {
  const differences = [...Array(21).fill(1), ...Array(9).fill(-1)];
  expect(signFlipTest(differences)).toEqual({ pValue: expect.closeTo(0.04277, 2), exact: false });
  expect(signFlipTest(differences)).toEqual(signFlipTest(differences));
  expect(signFlipTest(Array(60).fill(1)).pValue).toBeGreaterThan(0);
});

test('tasks that all agree do not give an interval of no width', () => {
  expect(compare(pairs(6, 1, 1), 'successRate').interval).toEqual([expect.closeTo(-0.459), expect.closeTo(0.459)]);
  expect(compare(pairs(6, 0, 1), 'successRate')).toMatchObject({
    isSignificant: true,
    interval: [expect.closeTo(0.541), 1],
  });
});

test('cost per success counts failed trials, and is unknown without a success or a cost', () => {
  const tasks = [
    { control: score(1, 2), test: score(1, 1) },
    { control: score(0, 4), test: score(1, 3) },
  ];
  expect(compare(tasks, 'costPerSuccess')).toMatchObject({ control: 6, test: 2, improvement: 4, interval: null });
  expect(compare(pairs(6, 0, 1), 'costPerSuccess')).toMatchObject({
    control: null,
    pValue: null,
    isSignificant: false,
  });
  expect(compare([{ control: score(1, null), test: score(1) }], 'costPerSuccess').control).toBeNull();
});

test('the interval holds the effect, and leaves out zero exactly when the result is significant', () => {
  const arm = fc
    .tuple(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 9 }))
    .map(([n, cost]) => score(n / 3, cost));
  const tasks = fc.array(fc.record({ control: arm, test: arm }), { minLength: 6, maxLength: 9 });
  const property = fc.property(tasks, fc.constantFrom(...METRICS), (all, metric) => {
    const { improvement, interval, isSignificant } = compare(all, metric);
    expect(interval[0] <= improvement && improvement <= interval[1]).toBe(true);
    expect(interval[0] > 0 || interval[1] < 0).toBe(isSignificant);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(METRICS)('of all the ways to swap the arms within tasks, at most 1 in 20 is significant: %s', (metric) => {
  const tasks = Array.from({ length: 8 }, (_, task) => [
    { successRate: 1, firstAttemptRate: 1 - task / 20, costUsd: 1 + task },
    { successRate: (1 + (task % 2)) / 3, firstAttemptRate: 0, costUsd: 2 + task ** 1.5 },
  ]);
  const significant = Array.from({ length: 256 }, (_, swaps) =>
    tasks.map((arms, task) => ({ control: arms[(swaps >> task) & 1], test: arms[1 - ((swaps >> task) & 1)] })),
  ).filter((swapped) => compare(swapped, metric).isSignificant);
  expect(significant.length).toBeGreaterThan(0);
  expect(significant.length / 256).toBeLessThanOrEqual(0.05);
});

test('in a seeded simulation, equal arms are seldom called different, and a much better one mostly is', () => {
  const setting = { metric: 'successRate', tasks: 10, repetitions: 3 };
  expect(simulate({ ...setting, gain: 0, experiments: 1000 }).significant).toBeLessThanOrEqual(0.05);
  expect(simulate({ ...setting, gain: 1, experiments: 100 }).significant).toBeGreaterThan(0.5);
});

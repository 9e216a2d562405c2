import { compare, type Metric, type Pair, type Score } from '../../src/experiments/ab/compare.ts';
import { seededRandom } from '../../src/experiments/ab/sign-flip.ts';

interface Setting {
  metric: Metric;
  tasks: number;
  repetitions: number;
  /** This is the share of the control arm's failures that the test arm turns into successes. 0 makes the arms equal. */
  gain: number;
  experiments: number;
}

const SEED = 2024;
/** A task's chance of success is drawn from these: real features are mostly easy or hopeless. */
const CHANCES = [0.05, 0.2, 0.5, 0.8, 0.95];
const MEAN_CHANCE = 0.5;
/** A task costs up to e^3 times another, and a trial up to twice another of the same task. */
const COST_SPREAD = 3;

/** Returns the share of made-up experiments that `ctxd ab` calls significant, and the share whose interval holds the truth. */
export function simulate(setting: Setting): { significant: number; covered: number } {
  const { metric, tasks, repetitions, gain, experiments } = setting;
  const random = seededRandom(SEED);
  const drawScore = (chance: number, price: number): Score => {
    const score = { successRate: 0, firstAttemptRate: 0, costUsd: 0 };
    for (let repetition = 0; repetition < repetitions; repetition++) {
      const luck = random();
      score.successRate += Number(luck < chance) / repetitions;
      score.firstAttemptRate += Number(luck < chance / 2) / repetitions;
      score.costUsd += (price * (1 + random())) / repetitions;
    }
    return score;
  };
  const drawPair = (): Pair => {
    const chance = CHANCES[Math.floor(random() * CHANCES.length)] ?? 0;
    const price = Math.exp(COST_SPREAD * random());
    return { control: drawScore(chance, price), test: drawScore(chance + gain * (1 - chance), price) };
  };
  const truth = trueImprovement(setting);
  let significant = 0;
  let covered = 0;
  for (let experiment = 0; experiment < experiments; experiment++) {
    const { isSignificant, interval } = compare(Array.from({ length: tasks }, drawPair), metric);
    if (isSignificant) significant++;
    if (!interval || (interval[0] <= truth && truth <= interval[1])) covered++;
  }
  return { significant: significant / experiments, covered: covered / experiments };
}

function trueImprovement({ metric, gain }: Setting): number {
  const added = gain * (1 - MEAN_CHANCE);
  if (metric !== 'costPerSuccess') return metric === 'successRate' ? added : added / 2;
  const meanCost = (1.5 * (Math.exp(COST_SPREAD) - 1)) / COST_SPREAD;
  return meanCost / MEAN_CHANCE - meanCost / (MEAN_CHANCE + added);
}

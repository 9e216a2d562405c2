import { count, duration, oneLine, usd } from '../../core/text.ts';
import { METRICS, type Metric } from '../../experiments/ab/compare.ts';
import { ARMS, describeArm, type Experiment } from '../../experiments/ab/file.ts';
import { likelyCost, type Trial } from '../../experiments/ab/plan.ts';
import type { AbResult, LeftOut, TrialRow } from '../../experiments/ab/results.ts';
import { ALPHA, FEWEST_TASKS, smallestPValue } from '../../experiments/ab/sign-flip.ts';
import { differenceText, intervalName, METRIC_LABELS, valueText } from '../../stats/figures.ts';

interface Forecast {
  experiment: Experiment;
  tasks: number;
  attempts: number;
  trials: Trial[];
  done: TrialRow[];
}

/** Lists what a person should know before any money is spent. */
export function forecastText({ experiment, tasks, attempts, trials, done }: Forecast): string {
  const { name, arms, repetitions, budgetUsd } = experiment;
  const total = tasks * repetitions * ARMS.length;
  const earlier = total > trials.length ? ` ${total - trials.length} are done, and ${trials.length} left.` : '';
  const cost = likelyCost(trials, done);
  const estimate = cost === null ? 'unknown, since no cost was reported for these features' : `about ${usd(cost)}`;
  return [
    oneLine(name),
    ...ARMS.map((arm) => `  ${arm}: ${describeArm(arms[arm])}`),
    JSON.stringify(arms.control) === JSON.stringify(arms.test) && 'The arms are the same, so any difference is noise.',
    `${count(tasks, 'task')} x ${count(repetitions, 'repetition')} x 2 arms = ${total} runs, ` +
      `each of up to ${count(attempts, 'attempt')}.${earlier}`,
    `Likely cost: ${estimate}. Budget: ${budgetUsd === null ? 'none' : usd(budgetUsd)}.`,
    reachText(tasks),
  ]
    .filter(Boolean)
    .join('\n');
}

export function startText({ task, arm, repetition }: Trial): string {
  return `${task.replay.spec.id} ${arm} #${repetition} starts`;
}

export function progressText(row: TrialRow): string {
  const how = {
    passed: `passed on attempt ${row.attempts}`,
    failed: `failed after ${count(row.attempts, 'attempt')}`,
    unfit: `cannot be replayed. ${row.message}`,
    over_budget: 'cut short by the budget',
    interrupted: 'interrupted',
  }[row.ending];
  const cost = row.costComplete ? usd(row.costUsd) : 'cost unknown';
  return `${row.featureId} ${row.arm} #${row.repetition}: ${how} (${duration(row.durationMs)}, ${cost})`;
}

export function leftOutText({ id, reason }: LeftOut): string {
  return `${id} is left out. ${reason}`;
}

export function armCells({ arms, tasks, metric }: AbResult): string[][] {
  const perTask = metric === 'costPerSuccess' ? 'costUsd' : metric;
  return [
    ['', ...ARMS],
    ...tasks.map((task) => [task.id, ...ARMS.map((arm) => cellText(task[arm][perTask], metric))]),
    ...METRICS.map((each) => [METRIC_LABELS[each], ...ARMS.map((arm) => cellText(arms[arm][each], each))]),
  ];
}

export function verdictText(result: AbResult): string {
  const { costUsd, costComplete, complete, leftOut } = result;
  const spent = costUsd === null ? 'unknown' : `${costComplete ? '' : 'at least '}${usd(costUsd)}`;
  const lines = [...effectLines(result), ...leftOut.map(leftOutText), `Spent: ${spent}.`];
  return (complete ? lines : ['Trials are left, so this result is partial.', ...lines]).join('\n');
}

function effectLines({ metric, n, improvement, interval, pValue, exact, isSignificant }: AbResult): string[] {
  if (n === 0) return ['No task has a result under both arms.'];
  if (improvement === null || pValue === null) return ['An arm has no success, so it has no cost per success.'];
  const signed = (value: number): string => differenceText(value, metric);
  const range = `${intervalName(metric)} ${interval ? interval.map(signed).join(' to ') : 'unbounded'}`;
  const effect =
    `Improvement in ${METRIC_LABELS[metric].toLowerCase()}: ${signed(improvement)} (${range}), ` +
    `p = ${pText(pValue)}${exact ? '' : ' (sampled)'}, over ${count(n, 'task')}.`;
  if (isSignificant) return [effect, `Significant: the test arm is ${improvement > 0 ? 'better' : 'worse'}.`];
  return [
    effect,
    `Not significant. ${n < FEWEST_TASKS ? reachText(n) : 'That does not show that the arms are equal.'}`,
  ];
}

function reachText(tasks: number): string {
  const least = `With ${count(tasks, 'task')} the smallest possible p-value is ${pText(smallestPValue(tasks))}`;
  if (tasks >= FEWEST_TASKS) return `${least}, so significance (p <= ${ALPHA}) can be reached.`;
  return `${least}, so the result can never be significant. That takes ${FEWEST_TASKS} tasks; more repetitions do not help.`;
}

function pText(pValue: number): string {
  return String(Number(pValue.toPrecision(4)));
}

function cellText(value: number | null, metric: Metric): string {
  return value === null ? '-' : valueText(value, metric);
}

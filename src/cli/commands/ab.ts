import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { CtxdError, EXIT, withoutResume } from '../../core/errors.ts';
import type { Team } from '../../core/team.ts';
import { count, duration, oneLine, usd } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { METRICS, type Metric } from '../../experiments/ab/compare.ts';
import { ARMS, describeArm, type Experiment, readExperiment } from '../../experiments/ab/file.ts';
import { experimentKey, likelyCost, planRow, type Trial, trialsLeft } from '../../experiments/ab/plan.ts';
import {
  type AbResult,
  computeResult,
  type LeftOut,
  readTrials,
  type TrialRow,
  trialsPath,
} from '../../experiments/ab/results.ts';
import { type EarlyStop, runTrials } from '../../experiments/ab/run.ts';
import { ALPHA, FEWEST_TASKS, smallestPValue } from '../../experiments/ab/sign-flip.ts';
import { chooseTasks } from '../../experiments/ab/tasks.ts';
import { findProject, type Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { tryLock } from '../../journal/lock.ts';
import { readEntries } from '../../journal/read.ts';
import { appendRecord } from '../../journal/records.ts';
import { differenceText, intervalName, METRIC_LABELS, valueText } from '../../stats/figures.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define } from '../define.ts';
import { agreeToSpend, runWithPool } from '../experiment.ts';
import { print, printJson, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

interface Flags {
  yes?: boolean;
  budget?: number;
  fresh?: boolean;
  json?: boolean;
}

interface Forecast {
  experiment: Experiment;
  tasks: number;
  attempts: number;
  trials: Trial[];
  done: TrialRow[];
}

export function register(program: Command): void {
  define(program, 'ab <file>', 'Replay landed features under two arms, and test whether one does better', [
    'ctxd ab short-claude-md.yaml',
    'ctxd ab short-claude-md.yaml --yes --budget 20 --json',
  ])
    .option('-y, --yes', 'start without asking')
    .option('--budget <usd>', 'the most that the experiment may cost, earlier runs of it included', dollars)
    .option('--fresh', 'start over, rather than reuse the trials that are done')
    .option('--json', 'print one JSON value')
    .action(ab);
}

async function ab(path: string, flags: Flags): Promise<void> {
  const project = findProject();
  const { team } = await loadTeamInForce(project);
  const written = readExperiment(path, project.root, team);
  const experiment = { ...written, budgetUsd: flags.budget ?? written.budgetUsd };
  const store = trialsPath(project, experimentKey(experiment, team, project.root));
  const lock = tryLock({ dataDir: dirname(store) });
  if (!lock) throw new CtxdError(`"${oneLine(experiment.name)}" is already running. Wait for it, or stop it first.`);
  const { result, halt } = await runRemaining(project, team, experiment, store, flags).finally(() => lock.release());

  if (flags.json) printJson(result);
  else print(`${oneLine(result.name)}\n\n${table(armCells(result))}\n\n${verdictText(result)}`);
  if (halt) {
    warn(`${withoutResume(halt.message)}\nFinished trials are kept. The same command, without --fresh, goes on.`);
    process.exitCode = halt.cause === 'budget' ? EXIT.no : EXIT.failed;
  } else if (result.n === 0) process.exitCode = EXIT.no;
}

async function runRemaining(
  project: Project,
  team: Team,
  experiment: Experiment,
  store: string,
  { yes, fresh = false }: Flags,
): Promise<{ result: AbResult; halt: EarlyStop | null }> {
  const seen = await observe(project);
  const repo = new Repository(project);
  const sources = { repo, team, state: seen.state, entries: readEntries(project, seen) };
  const { tasks, leftOut } = await chooseTasks(experiment, sources).finally(() => repo.close());
  const done = fresh ? [] : readTrials(store).trials;
  const trials = trialsLeft(tasks, experiment.repetitions, done);
  const { attempts } = team.limits;
  for (const each of leftOut) warn(leftOutText(each));
  if (trials.length === 0) warn('Every trial is done, so nothing is spent. To start over, add --fresh.');
  else {
    warn(forecastText({ experiment, tasks: tasks.length, attempts, trials, done }));
    await agreeToSpend(`Start ${count(trials.length, 'run')}?`, yes);
  }

  const plan = planRow(experiment, { tasks, leftOut }, fresh);
  appendRecord(store, plan);
  const added: TrialRow[] = [];
  const onRow = (row: TrialRow): void => {
    appendRecord(store, row);
    warn(`[${added.push(row)}/${trials.length}] ${progressText(row)}`);
  };
  const onStart = (trial: Trial): void => warn(startText(trial));
  const series = { experiment, attempts, trials, done, onStart, onRow };
  const halt =
    trials.length > 0 ? await runWithPool(project, (pool, signal) => runTrials(pool, { ...series, signal })) : null;
  return { result: computeResult(plan, [...done, ...added]), halt };
}

function dollars(value: string): number {
  const amount = Number(value.replace(/^\$/, ''));
  if (amount > 0 && Number.isFinite(amount)) return amount;
  throw new InvalidArgumentError('Give an amount in US dollars, such as 20 or 2.50.');
}

/** Lists what a person should know before any money is spent. */
function forecastText({ experiment, tasks, attempts, trials, done }: Forecast): string {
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

function startText({ task, arm, repetition }: Trial): string {
  return `${task.replay.spec.id} ${arm} #${repetition} starts`;
}

function progressText(row: TrialRow): string {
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

function leftOutText({ id, reason }: LeftOut): string {
  return `${id} is left out. ${reason}`;
}

function armCells({ arms, tasks, metric }: AbResult): string[][] {
  const perTask = metric === 'costPerSuccess' ? 'costUsd' : metric;
  return [
    ['', ...ARMS],
    ...tasks.map((task) => [task.id, ...ARMS.map((arm) => cellText(task[arm][perTask], metric))]),
    ...METRICS.map((each) => [METRIC_LABELS[each], ...ARMS.map((arm) => cellText(arms[arm][each], each))]),
  ];
}

function verdictText(result: AbResult): string {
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

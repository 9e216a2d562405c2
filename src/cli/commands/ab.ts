import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { CtxdError, EXIT, withoutResume } from '../../core/errors.ts';
import type { Team } from '../../core/team.ts';
import { count, oneLine } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { type Experiment, readExperiment } from '../../experiments/ab/file.ts';
import { experimentKey, planRow, type Trial, trialsLeft } from '../../experiments/ab/plan.ts';
import { type AbResult, computeResult, readTrials, type TrialRow, trialsPath } from '../../experiments/ab/results.ts';
import { type EarlyStop, runTrials } from '../../experiments/ab/run.ts';
import { chooseTasks } from '../../experiments/ab/tasks.ts';
import { findProject, type Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { tryLock } from '../../journal/lock.ts';
import { readEntries } from '../../journal/read.ts';
import { appendRecord } from '../../journal/records.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define } from '../define.ts';
import { agreeToSpend, runWithPool } from '../experiment.ts';
import { print, printJson, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import { armCells, forecastText, leftOutText, progressText, startText, verdictText } from '../text/ab.ts';

interface Flags {
  yes?: boolean;
  budget?: number;
  fresh?: boolean;
  json?: boolean;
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

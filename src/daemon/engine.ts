import { randomUUID } from 'node:crypto';
import { withoutResume } from '../core/errors.ts';
import { dayBudgetPause } from '../core/machine/schedule.ts';
import { hiddenPaths } from '../core/machine/state.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import type { ExperimentReport } from '../core/schema/remote.ts';
import { Dispatcher } from '../jobs/dispatch.ts';
import { JobExecutor } from '../jobs/execute.ts';
import { type DaemonDeps, takesFeatures } from './deps.ts';
import { Loop } from './loop.ts';
import { Maintenance } from './maintenance/maintenance.ts';
import { recoverJob } from './recovery.ts';
import { noticeTarget } from './target.ts';
import { TeamSource } from './team-source.ts';

/** An engine is all of the daemon that takes jobs. It belongs to one checkout, and another checkout gets a new one. */
export interface Engine {
  deps: DaemonDeps;
  dispatcher: Dispatcher;
  loop: Loop;
  /** Jobs have no sandbox for this reason. */
  unsandboxed: string | null;
  /** This ends the experiments, before their queues close. */
  closing: AbortController;
}

interface PreparedEngine {
  deps: DaemonDeps;
  /** Commands may run beside this, since the embedded queue can take seconds to come up. */
  start(): Promise<Engine>;
}

/**
 * Picks up where the last daemon, or the last checkout, left off. No command may run beside it. Each part adds itself to
 * `closers` as it opens, so that it is closed even if a later one fails.
 */
export async function prepareEngine(
  given: Omit<DaemonDeps, 'teams'>,
  closers: (() => unknown)[],
): Promise<PreparedEngine> {
  const { repo, journal, mode, warn } = given;
  const deps = { ...given, teams: await TeamSource.open(repo.project, journal, warn) };
  const team = deps.teams.current();
  const executor = new JobExecutor(repo);
  const unsandboxed = await executor.whyUnsandboxed(team);
  journal.append(await noticeTarget(repo, journal.state, team));
  await executor.stopLeftServices(team);
  await recoverJob(journal, executor, team, repo.project);
  let loop: Loop | undefined;
  const maintenance = new Maintenance(deps, () => loop?.wake());
  closers.push(() => maintenance.close());
  const { pause } = journal.state;
  if (takesFeatures(mode) && pause && pause.reason !== 'manual') journal.append([{ type: 'resumed' }]);

  const start = async (): Promise<Engine> => {
    const dispatcher = await Dispatcher.open({ ...deps, executor });
    closers.push(() => dispatcher.close());
    loop = new Loop({
      ...deps,
      executor,
      dispatcher,
      atRest: () => maintenance.atRest(),
      onStall: (message) => maintenance.reportStall(message),
    });
    return { deps, dispatcher, loop, unsandboxed, closing: new AbortController() };
  };
  return { deps, start };
}

/**
 * Runs a trial or a model call for `ab` or `measure`. It has a clone of its own and changes no feature, so it is no step
 * of the loop, and the journal only learns what it cost.
 */
export async function sendExperiment(
  { deps, dispatcher, closing }: Engine,
  job: ExperimentJob,
  callerGone: AbortSignal,
): Promise<ExperimentReport> {
  const { repo, journal, teams, mutex, loadRedactor } = deps;
  const signal = AbortSignal.any([callerGone, closing.signal]);
  const team = await mutex(() => teams.refresh());
  const overBudget = dayBudgetPause(journal.state, team, new Date());
  if (overBudget) return { trouble: overBudget.message, runs: [] };
  const redactor = await loadRedactor(repo.project, team);
  const options = { team, redactor, signal, hiddenPaths: hiddenPaths(journal.state) };
  const report = await dispatcher.send({ ...job, id: `lab-${randomUUID()}` }, options);
  const runs = report.runs.map(({ usage, cachedTokens, billed }) => ({ usage, cachedTokens, billed }));
  if (runs.length > 0) await mutex(async () => journal.append([{ type: 'experiment_ran', runs }]));
  if ('result' in report) return report;
  // A caller that aborts it has hung up, so whoever reads this has seen the daemon stop.
  if (signal.aborted) return { trouble: 'The daemon was stopped.', runs: report.runs };
  const message = 'message' in report.outcome ? report.outcome.message : 'Interrupted.';
  return { trouble: withoutResume(message), runs: report.runs };
}

import { randomUUID } from 'node:crypto';
import { withoutResume } from '../core/errors.ts';
import { dayBudgetPause } from '../core/machine/schedule.ts';
import { hiddenPaths } from '../core/machine/state.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import type { ExperimentReport } from '../core/schema/remote.ts';
import type { Dispatcher } from '../jobs/dispatch.ts';
import type { DaemonDeps } from './deps.ts';

/**
 * Runs a trial or a model call for `ab` or `measure`. It has a clone of its own and changes no feature, so it is no step
 * of the loop, and the journal only learns what it cost.
 */
export async function sendExperiment(
  { journal, teams, mutex }: DaemonDeps,
  dispatcher: Dispatcher,
  job: ExperimentJob,
  signal: AbortSignal,
): Promise<ExperimentReport> {
  const team = teams.current();
  const overBudget = dayBudgetPause(journal.state, team, new Date());
  if (overBudget) return { trouble: overBudget.message, runs: [] };
  const options = { team, signal, hiddenPaths: hiddenPaths(journal.state) };
  const report = await dispatcher.send({ ...job, id: `lab-${randomUUID()}` }, options);
  const runs = report.runs.map(({ usage }) => ({ usage }));
  if (runs.length > 0) await mutex(async () => journal.append([{ type: 'experiment_ran', runs }]));
  if ('result' in report) return report;
  // A caller that aborts it has hung up, so whoever reads this has seen the daemon stop.
  if (signal.aborted) return { trouble: 'The daemon was stopped.', runs: report.runs };
  const message = 'message' in report.outcome ? report.outcome.message : 'Interrupted.';
  return { trouble: withoutResume(message), runs: report.runs };
}

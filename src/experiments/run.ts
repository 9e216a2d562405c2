import type { ExperimentJob, ExperimentResult } from '../core/schema/experiment.ts';
import { type PlayTrial, runTrial } from './ab/trial.ts';
import { type LabContext, withBench } from './lab/bench.ts';
import { callModel } from './measure/call.ts';

/**
 * Runs one trial or one model call on this machine. Several may run at once.
 * A trial needs the roles, which this folder may not import: pass `playTrial` from `daemon/jobs/trial.ts`.
 */
export function runExperiment(job: ExperimentJob, context: LabContext, play: PlayTrial): Promise<ExperimentResult> {
  return withBench<ExperimentResult>(context.project, job.task, (bench) =>
    job.task === 'trial' ? runTrial(job, context, bench, play) : callModel(job, context, bench),
  );
}

import type { ExperimentJob, ExperimentResult, MeasureJob, MeasureResult } from '../core/schema/experiment.ts';
import { Repository } from '../git/repository.ts';
import { runAgent } from '../workspace/run-agent.ts';
import { Workspace } from '../workspace/workspace.ts';
import { type PlayTrial, runTrial } from './ab/trial.ts';
import { type ExperimentContext, withJobModel, withScratchFolder } from './scratch.ts';

/**
 * Runs one trial or one model call on this machine. Several may run at once. A trial needs the roles, which this folder
 * may not import, so the caller passes `play`.
 */
export function runExperiment(
  job: ExperimentJob,
  context: ExperimentContext,
  play: PlayTrial,
): Promise<ExperimentResult> {
  return withScratchFolder<ExperimentResult>(context.project, job.task, (scratch) =>
    job.task === 'trial' ? runTrial(job, context, scratch, play) : callModel(job, context, scratch),
  );
}

/** Sends the prompt as it is, to an agent that may read a checkout of the commit. */
async function callModel(job: MeasureJob, outer: ExperimentContext, scratch: string): Promise<MeasureResult> {
  const repo = new Repository({ ...outer.project, stateDir: scratch });
  try {
    const work = new Workspace('work', repo, repo.objects);
    const team = withJobModel(job, outer.team);
    const limits = { ...team.limits, agentSeconds: job.timeoutSeconds, idleSeconds: null };
    const context = { ...outer, team: { ...team, limits }, work, check: work };
    await work.openToRead({ tree: await repo.objects.treeOf(job.commit), head: job.commit }, context);
    const { text, ending, error } = await runAgent(
      { ...job, role: 'worker', access: 'read', attempt: job.run },
      context,
    );
    if (ending !== 'finished') return { task: 'measure', text, error: error ?? 'The agent did not finish.' };
    return { task: 'measure', text, error: text.trim() === '' ? 'The answer was empty.' : null };
  } finally {
    repo.close();
  }
}

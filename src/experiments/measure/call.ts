import type { MeasureJob, MeasureResult } from '../../core/schema/experiment.ts';
import { Repository } from '../../git/repository.ts';
import { runAgent } from '../../workspace/run-agent.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { LabContext } from '../lab/bench.ts';
import { teamFor } from '../lab/team.ts';

/** Sends the prompt as it is, to an agent that may read a checkout of the commit. */
export async function callModel(job: MeasureJob, outer: LabContext, bench: string): Promise<MeasureResult> {
  const repo = new Repository({ ...outer.project, stateDir: bench });
  try {
    const work = new Workspace('work', repo, repo.objects);
    const team = teamFor(job, outer.team);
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

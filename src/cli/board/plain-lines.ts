import { statusView } from '../../core/view/status.ts';
import { followDaemon, observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { followActivity } from '../../journal/activity.ts';
import { followJournal } from '../../journal/read.ts';
import { indented, print } from '../terminal/output.ts';
import { activityText } from '../text/activity.ts';
import { statusText } from '../text/status.ts';
import { plainStepLine } from '../text/steps.ts';

/** The board for a pipe or a file: the status, then a line for each step, tool call and check. */
export async function printLines(project: Project): Promise<void> {
  const { state, bytes, daemon, remote } = await observe(project);
  print(`${statusText(statusView(state, daemon, remote), state)}\n`);

  const followJob = (jobId: string): (() => void) =>
    followActivity(project, jobId, (activity) => {
      const text = activity.type === 'output' ? '' : activityText(activity);
      if (text) print(indented(text, '    '));
    });
  let stopJob = state.job && followJob(state.job.id);
  followJournal(project, bytes, (entries) => {
    for (const entry of entries) {
      if (entry.type === 'job_finished' || entry.type === 'job_abandoned') stopJob?.();
      const line = plainStepLine(entry);
      if (line) print(line);
      if (entry.type === 'job_started') stopJob = followJob(entry.jobId);
    }
  });

  let knownPid = daemon.pid;
  await followDaemon(project, ({ pid }) => {
    if (pid !== knownPid) print(pid === null ? 'The daemon has stopped.' : `The daemon is running (pid ${pid}).`);
    knownPid = pid;
  });
}

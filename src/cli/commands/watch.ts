import type { Command } from 'commander';
import { statusView } from '../../core/view/status.ts';
import { followDaemon, observe } from '../../daemon/rpc/observe.ts';
import { findProject, type Project } from '../../files/project.ts';
import { ActivityFollower } from '../../journal/activity.ts';
import { followJournal } from '../../journal/read.ts';
import { define } from '../define.ts';
import { indented, isTerminal, print } from '../terminal/output.ts';
import { activityText, plainStepLine } from '../text/activity.ts';
import { statusText } from '../text/status.ts';

export function register(program: Command): void {
  define(program, 'watch', 'Show the live board, and steer from it; without a terminal, print plain lines', [
    'ctxd watch',
    'ctxd watch | tee night.log',
  ]).action(async () => {
    const project = findProject();
    if (isTerminal && process.stdin.isTTY) await (await import('../board/terminal.ts')).showBoard(project);
    else await printLines(project);
  });
}

/** A pipe or a file gets the status, then a line for each step, tool call and check. */
async function printLines(project: Project): Promise<void> {
  const { state, bytes, daemon, remote } = await observe(project);
  print(`${statusText(statusView(state, daemon, remote), state)}\n`);

  const follower = new ActivityFollower(project, (activity) => {
    const text = activity.type === 'output' ? '' : activityText(activity);
    if (text) print(indented(text, '    '));
  });
  follower.follow(state.job?.id);
  followJournal(project, bytes, (entries) => {
    for (const entry of entries) {
      if (entry.type === 'job_finished' || entry.type === 'job_abandoned') follower.follow();
      const line = plainStepLine(entry);
      if (line) print(line);
      if (entry.type === 'job_started') follower.follow(entry.jobId);
    }
  });

  let knownPid = daemon.pid;
  await followDaemon(project, ({ pid }) => {
    if (pid !== knownPid) print(pid === null ? 'The daemon has stopped.' : `The daemon is running (pid ${pid}).`);
    knownPid = pid;
  });
}

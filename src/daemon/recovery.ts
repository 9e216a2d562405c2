import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { abandon } from '../core/machine/decide.ts';
import type { Team } from '../core/team.ts';
import type { Project } from '../files/project.ts';
import { checkoutOfBranch, checkoutsOf } from '../git/checkouts.ts';
import type { JobExecutor } from '../jobs/execute.ts';
import type { Journal } from '../journal/journal.ts';
import { readRunningUsage } from '../journal/running-usage.ts';
import { processRow } from '../process/tree.ts';
import { keepTeamIn } from '../team/in-force.ts';
import { endSession } from '../workspace/session.ts';
import { endLeftovers, findPredecessor } from './leftovers.ts';
import { type Address, writeAddress } from './rpc/connection.ts';

/** Ends what the last daemon left running and takes over its clones. Only the holder of the lock may call it. */
export async function takeOver(project: Project, notice: (message: string) => void): Promise<Address> {
  const previous = findPredecessor(project);
  if (previous) {
    await endLeftovers(previous, notice);
    moveClones(previous.stateDir, project.stateDir);
    rmSync(join(project.stateDir, 'scratch'), { recursive: true, force: true });
    removeRefLocks(join(project.commonDir, 'refs', 'ctxd'));
  }
  // The address is written before this daemon starts any process, since it too may die while it recovers.
  const startedAt = processRow(process.pid)?.startedAt ?? null;
  const address = { ...project, pid: process.pid, startedAt, socket: join(project.runtimeDir, 'control.sock') };
  writeAddress(address);
  return address;
}

/** Saves the files of the job that was running when the last daemon died. Its attempt is not spent. */
export async function recoverJob(journal: Journal, executor: JobExecutor, team: Team, project: Project): Promise<void> {
  const { job } = journal.state;
  if (job) {
    const work = await executor.salvage(job.id, team);
    journal.append(abandon(journal.state, job, { runs: readRunningUsage(project, job.id), work }));
  }
  endSession(project);
}

/** Says whether the daemon's worktree is gone while the repository has another checkout. */
export function mustChangeCheckout(project: Project): boolean {
  return !existsSync(join(project.root, '.git')) && checkoutsOf(project).length > 0;
}

/** Goes to the checkout that has the target, or else to the main one, and takes the settings in force along. */
export async function enterOtherCheckout(project: Project, target: string | undefined): Promise<Project> {
  const checkout = (target && (await checkoutOfBranch(project, target))) || checkoutsOf(project)[0];
  const moved = { ...project, root: checkout?.root ?? project.root };
  await keepTeamIn(moved);
  process.chdir(moved.root);
  return moved;
}

/** The repository has moved, or XDG_STATE_HOME has. The work clone may hold files that are not saved yet. */
function moveClones(from: string, to: string): void {
  if (from === to || !existsSync(from)) return;
  mkdirSync(dirname(to), { recursive: true });
  try {
    // A command such as `add` may already have put scratch files there.
    rmSync(join(to, 'scratch'), { recursive: true, force: true });
    renameSync(from, to);
  } catch {
    // They are on another file system, or there are clones here already. The old ones stay for their owner.
  }
}

/** A git that was killed while it wrote one of ctxd's own refs leaves a lock that would block that ref for good. */
function removeRefLocks(folder: string): void {
  if (!existsSync(folder)) return;
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.lock')) rmSync(join(folder, name), { force: true });
  }
}

import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { abandon } from '../core/judge.ts';
import type { Team } from '../core/team.ts';
import { jobMarker, type Project } from '../files/project.ts';
import type { Journal } from '../journal/journal.ts';
import { Family } from '../process/family.ts';
import { endSession } from '../workspace/session.ts';
import type { Address } from './address.ts';
import type { Machine } from './machine.ts';

/** Ends what the last daemon left running and takes over its clones. Only the holder of the lock may call it. */
export async function clearAfter(previous: Address | null, project: Project): Promise<void> {
  // After a copy, the original's daemon and clones are still its own.
  const moved = previous !== null && previous.commonDir !== project.commonDir && !existsSync(previous.commonDir);
  if (!previous || (previous.commonDir !== project.commonDir && !moved)) return;
  if (previous.startedAt !== null) await Family.startedSince(`${jobMarker(previous)}=`, previous.startedAt).kill();
  if (previous.stateDir !== project.stateDir && existsSync(previous.stateDir) && !existsSync(project.stateDir)) {
    mkdirSync(dirname(project.stateDir), { recursive: true });
    try {
      renameSync(previous.stateDir, project.stateDir);
    } catch {
      // On another file system. The clones are made anew, and the old ones stay for their owner.
    }
  }
  rmSync(join(project.stateDir, 'scratch'), { recursive: true, force: true });
  removeRefLocks(join(project.commonDir, 'refs', 'ctxd'));
}

/** Saves the files of the job that was running when the last daemon died. Its attempt is not spent. */
export async function recoverJob(journal: Journal, machine: Machine, team: Team, project: Project): Promise<void> {
  const { job } = journal.state;
  if (job) journal.append(abandon(journal.state, job, { runs: [], work: await machine.salvage(job.id, team) }));
  endSession(project);
}

/** A git that was killed while it wrote one of ctxd's own refs leaves a lock that would block that ref for good. */
function removeRefLocks(folder: string): void {
  if (!existsSync(folder)) return;
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.lock')) rmSync(join(folder, name), { force: true });
  }
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '../core/limits.ts';
import { jobMarker, type Project } from '../files/project.ts';
import { GIT_MARK } from '../git/git.ts';
import { hasVariable, listPids, ProcessTree, readProcessRows, signal } from '../process/tree.ts';
import { type Address, readAddress } from './rpc/connection.ts';

const GIT_TIMEOUT_MS = { silent: 1000, beforeTerm: MINUTE_MS, afterTerm: 5000 };
const POLL_MS = 20;
/** A landing is a shell script, which holds the index's lock both before and after its git commands. */
const GIT_PROGRAMS = ['git', 'sh'];

/** Finds the last daemon of this repository, also from before a move. A copy has none: that one is still the original's. */
export function findPredecessor(project: Project): Address | null {
  const previous = readAddress(project);
  if (!previous || previous.commonDir === project.commonDir) return previous;
  return existsSync(join(previous.dataDir, 'lock')) ? null : previous;
}

/** Ends a dead daemon's agents and checks. Its git commands may finish, since one may be halfway through a landing. */
export async function endLeftovers(previous: Address, notice: (message: string) => void): Promise<void> {
  const { startedAt } = previous;
  if (startedAt === null) return;
  await ProcessTree.startedSince(`${jobMarker(previous)}=`, startedAt).kill();

  // A helper that git started, such as gpg-agent, carries the mark too. It is the user's, and stays.
  const gits = (): number[] =>
    readProcessRows(listPids())
      .filter((row) => row.startedAt >= startedAt && GIT_PROGRAMS.includes(row.name))
      .map(({ pid }) => pid)
      .filter((pid) => hasVariable(pid, `${GIT_MARK}=${previous.pid} ${startedAt}\0`));
  if (await waitUntilGone(gits, GIT_TIMEOUT_MS.silent)) return;
  notice(`Waiting for the last daemon's git to finish (pid ${gits().join(', ')}).`);
  if (await waitUntilGone(gits, GIT_TIMEOUT_MS.beforeTerm)) return;
  // On SIGTERM git removes its lock files.
  for (const pid of gits()) signal(pid, 'SIGTERM');
  await waitUntilGone(gits, GIT_TIMEOUT_MS.afterTerm);
}

async function waitUntilGone(living: () => number[], ms: number): Promise<boolean> {
  const timeout = AbortSignal.timeout(ms);
  while (living().length > 0) {
    if (timeout.aborted) return false;
    await sleep(POLL_MS);
  }
  return true;
}

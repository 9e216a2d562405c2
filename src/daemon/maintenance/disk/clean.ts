import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../core/errors.ts';
import { pathsIn, removeFolder } from '../../../files/folder.ts';
import type { Project } from '../../../files/project.ts';
import { Repository } from '../../../git/repository.ts';
import { loadState } from '../../../journal/snapshot.ts';
import { claimIdleSlots } from '../../remote/slots.ts';
import { reachWriter } from '../../rpc/submit.ts';
import { clones, type Leftover, listFinishedLogs, listUnstorable, measureBytes, orphans } from './leftover.ts';
import { listOwnBranches, listWorkRefs, removeRefs } from './refs.ts';
import { listUnusedObjects } from './vault.ts';

interface CleanOptions {
  dryRun: boolean;
  /** Work that has not landed is removed only on request, since it exists nowhere else. */
  unlanded: boolean;
}

export interface Measured extends Leftover {
  /** A ref has no size, since git frees its objects in its own time. */
  bytes: number | null;
}

export interface Cleaning {
  /** While a daemon runs, the clones and the vault are left alone. */
  daemonRunning: boolean;
  removed: Measured[];
  kept: Measured[];
}

/**
 * With no daemon running, cleaning takes its lock and those of idle workers, so that none starts on half-removed
 * clones.
 */
export async function clean(project: Project, options: CleanOptions): Promise<Cleaning> {
  const writer = await reachWriter(project);
  const daemonRunning = 'connection' in writer;
  const repo = new Repository(project);
  const slots = claimIdleSlots(project);
  try {
    if (daemonRunning && options.unlanded && !options.dryRun) {
      throw new UsageError('The daemon may be using unlanded work. Run `ctxd stop`, then the command again.');
    }
    const found: Measured[] = [];
    const ofWorkers = slots.map((slot): Leftover => ({ kind: 'clones', name: slot.project.stateDir, worth: 'spare' }));
    for (const leftover of [...(await findLeftovers(repo, daemonRunning)), ...ofWorkers]) {
      found.push({ ...leftover, bytes: leftover.commit ? null : await measureBytes(leftover.name) });
    }
    const goes = ({ worth }: Leftover): boolean => worth === 'spare' || (worth === 'unlanded' && options.unlanded);
    const removed = found.filter(goes);
    if (!options.dryRun) await remove(repo, removed);
    return { daemonRunning, removed, kept: found.filter((leftover) => !goes(leftover)) };
  } finally {
    repo.close();
    for (const { lock } of slots) lock.release();
    if ('lock' in writer) writer.lock.release();
    else writer.connection.close();
  }
}

async function findLeftovers(repo: Repository, daemonRunning: boolean): Promise<Leftover[]> {
  const { project } = repo;
  const loaded = await loadState(project);
  const { state } = loaded;
  const patches = pathsIn(join(project.dataDir, 'patches'));
  return [
    ...(daemonRunning ? [] : [...clones(project, state), ...(await listUnusedObjects(repo, state))]),
    ...listFinishedLogs(project, loaded),
    ...orphans(),
    ...(await listWorkRefs(repo, state, new Date())),
    ...(await listOwnBranches(repo, state)),
    ...listUnstorable(project.stateDir),
    ...patches.map((name): Leftover => ({ kind: 'patches', name, worth: 'unlanded' })),
  ];
}

async function remove(repo: Repository, leftovers: readonly Leftover[]): Promise<void> {
  const refs = leftovers.filter(({ commit }) => commit);
  await removeRefs(repo, refs);
  // The order is reversed, so that what vouches for a clone, such as `work.index`, goes before the clone does.
  const paths = leftovers.filter(({ commit }) => !commit).map(({ name }) => name);
  for (const path of paths.sort().reverse()) {
    // Most are logs, and waiting for a thread to remove each of thousands takes longer than the removal.
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) await removeFolder(path);
    else rmSync(path, { force: true });
  }
}

import { lstatSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UsageError } from '../../../core/errors.ts';
import { verifiedOf } from '../../../core/machine/progress.ts';
import type { State } from '../../../core/machine/state.ts';
import { pathsIn, removeFolder } from '../../../files/folder.ts';
import type { Project } from '../../../files/project.ts';
import { git } from '../../../git/git.ts';
import { Repository } from '../../../git/repository.ts';
import { linesOf } from '../../../journal/lines.ts';
import { journalPath } from '../../../journal/read.ts';
import { loadState } from '../../../journal/snapshot.ts';
import { claimIdleSlots } from '../../remote/slots.ts';
import { reachWriter } from '../../rpc/submit.ts';
import { clones, type Leftover, listFinishedLogs, listUnstorable, measureBytes, orphans } from './leftover.ts';
import { listOwnBranches, listWorkRefs, removeRefs } from './refs.ts';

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

const FAN_OUT_FOLDER = /^[0-9a-f]{2}$/;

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

/** The vault has no refs, so git cannot collect its garbage. Only the holder of the lock may act on the answer. */
async function listUnusedObjects(repo: Repository, state: State): Promise<Leftover[]> {
  const used = new Set([...blobsOnRecord(repo), ...(await objectsOfCandidates(repo, state))]);
  return pathsIn(repo.vaultDir)
    .filter((folder) => FAN_OUT_FOLDER.test(basename(folder)))
    .flatMap((folder) => pathsIn(folder).filter((path) => !used.has(basename(folder) + basename(path))))
    .map((name) => ({ kind: 'vault', name, worth: 'spare' }));
}

/** Lists every pin there has ever been, since the vault may hold the only copy of a removed feature's test. */
function* blobsOnRecord({ project }: Repository): Generator<string> {
  for (const { text } of linesOf(journalPath(project))) {
    for (const [, blob = ''] of text.matchAll(/"blob":"([0-9a-f]+)"/g)) yield blob;
  }
}

/** A verified candidate lands later without being built again. */
async function objectsOfCandidates(repo: Repository, { features }: State): Promise<string[]> {
  const listings: string[] = [];
  for (const { progress } of features.values()) {
    const verified = verifiedOf(progress);
    if (!verified) continue;
    const { base, commit } = verified.candidate;
    const walk = ['rev-list', '--objects', '--no-object-names', '--ignore-missing', commit, `^${base}`, '--'];
    listings.push(await git(repo.vault.place, walk));
  }
  return listings.flatMap((listing) => listing.split('\n'));
}

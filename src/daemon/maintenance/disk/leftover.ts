import { existsSync, lstatSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join, parse } from 'node:path';
import type { State } from '../../../core/machine/state.ts';
import { pathsIn } from '../../../files/folder.ts';
import { type Project, stateHome } from '../../../files/project.ts';
import { readIfPresent } from '../../../files/read.ts';
import { replaceFile } from '../../../files/write.ts';
import { jobLogPath } from '../../../journal/job-log.ts';
import { type Loaded, readEntries } from '../../../journal/read.ts';
import { run } from '../../../process/run.ts';
import { holdsUnsavedFiles } from '../../../workspace/session.ts';
import { daemonLogPath } from '../../log.ts';

export interface Leftover {
  kind: 'clones' | 'logs' | 'vault' | 'orphans' | 'patches' | 'unstorable' | 'refs' | 'branches';
  /** The name is a ref where there is a `commit`, and a path otherwise. */
  name: string;
  /** A ref is removed only while it still points at this commit. */
  commit?: string;
  /** `unlanded` is work that exists nowhere else. `needed` is such work that a feature or a one-off job goes on from. */
  worth: 'spare' | 'unlanded' | 'needed';
}

interface LogLimits {
  writtenAfter: Date;
  bytes: number;
}

/** This file names the git directory that a state folder belongs to, since the folder's own name is only a hash of it. */
const OWNER_FILE = 'repository';
/** The clones, the files beside them such as `work.index`, and the caches can all be built again. */
const REBUILDABLE = /^(work|check|drift|lab|queue|context)(\.|$)/;

export async function measureBytes(path: string): Promise<number> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return (Number.parseInt((await run(['du', '-sk', path])).stdout, 10) || 0) * 1024;
}

/** Lists the logs of what is over. Those of a feature that does not pass yet may still have to explain why. */
export function listFinishedLogs(project: Project, loaded: Loaded): Leftover[] {
  const { features, oneOffs } = loaded.state;
  const finished = new Set<string>();
  for (const entry of readEntries(project, loaded)) {
    if (entry.type !== 'job_finished' && entry.type !== 'job_abandoned') continue;
    const status = features.get(entry.featureId ?? '')?.status;
    const isOpen = (status && status.state !== 'passing') || oneOffs.some(({ id }) => id === entry.errandId);
    if (!isOpen) finished.add(entry.jobId);
  }
  const rotated = pathsIn(project.dataDir).filter((path) => path === `${daemonLogPath(project)}.1`);
  const paths = [...jobLogs(project).filter((path) => finished.has(parse(path).name)), ...rotated];
  return paths.map((name) => ({ kind: 'logs', name, worth: 'spare' }));
}

/** Lists the job logs that are too old, and the oldest of those that together are too large. */
export async function listLogsBeyond(project: Project, limits: LogLimits): Promise<string[]> {
  const logs: { path: string; bytes: number; writtenAt: number }[] = [];
  for (const path of jobLogs(project)) {
    // `ctxd clean` may be removing logs at the same time.
    const stats = await stat(path).catch(() => null);
    if (stats)
      logs.push({ path, bytes: stats.isDirectory() ? await measureBytes(path) : stats.size, writtenAt: stats.mtimeMs });
  }
  const beyond: string[] = [];
  let total = 0;
  for (const { path, bytes, writtenAt } of logs.sort((a, b) => b.writtenAt - a.writtenAt)) {
    total += bytes;
    if (total > limits.bytes || writtenAt < limits.writtenAfter.getTime()) beyond.push(path);
  }
  return beyond;
}

function jobLogs(project: Project): string[] {
  return pathsIn(dirname(jobLogPath(project, 'any', 'raw')));
}

export function recordOwner({ stateDir, commonDir }: Project): void {
  const path = join(stateDir, OWNER_FILE);
  if (readIfPresent(path) !== commonDir) replaceFile(path, commonDir);
}

/** Lists this repository's clones and caches. After a crash, the work clone holds files that the next daemon will save. */
export function clones(project: Project, { job }: State): Leftover[] {
  const isInterrupted = holdsUnsavedFiles(project.stateDir, job !== null);
  return pathsIn(project.stateDir).flatMap((name): Leftover[] => {
    const part = REBUILDABLE.exec(basename(name))?.[1];
    if (!part) return [];
    return [{ kind: 'clones', name, worth: part === 'work' && isInterrupted ? 'unlanded' : 'spare' }];
  });
}

/** Lists the state folders of repositories that are gone. One that was only moved may have been in the middle of a job. */
export function orphans(): Leftover[] {
  return pathsIn(stateHome()).flatMap((stateDir): Leftover[] => {
    const owner = readIfPresent(join(stateDir, OWNER_FILE));
    if (!owner || existsSync(owner)) return [];
    const holdsWork = holdsUnsavedFiles(stateDir, true) || listUnstorable(stateDir).length > 0;
    return [{ kind: 'orphans', name: stateDir, worth: holdsWork ? 'unlanded' : 'spare' }];
  });
}

/** Lists the folders with what an agent made and no commit can hold. Nothing else has a copy of that. */
export function listUnstorable(stateDir: string): Leftover[] {
  const folders = pathsIn(stateDir).filter((path) => basename(path).startsWith('unstorable-'));
  return folders.map((name) => ({ kind: 'unstorable', name, worth: 'unlanded' }));
}

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { State } from '../../../core/machine/state.ts';
import { pathsIn } from '../../../files/folder.ts';
import { type Project, stateHome } from '../../../files/project.ts';
import { readIfPresent } from '../../../files/read.ts';
import { replaceFile } from '../../../files/write.ts';
import { holdsUnsavedFiles } from '../../../workspace/session.ts';
import type { Leftover } from './leftover.ts';

/** Names the git directory that a state folder belongs to, since the folder's own name is only a hash of it. */
const OWNER_FILE = 'repository';
/** Each clone with the files beside it, such as `work.index`, and the caches. */
const REBUILDABLE = /^(work|check|drift|lab|queue|context)(\.|$)/;

export function recordOwner({ stateDir, commonDir }: Project): void {
  const path = join(stateDir, OWNER_FILE);
  if (readIfPresent(path) !== commonDir) replaceFile(path, commonDir);
}

/** This repository's clones and caches. After a crash, the work clone holds files that the next daemon will save. */
export function clones(project: Project, { job }: State): Leftover[] {
  const isInterrupted = holdsUnsavedFiles(project.stateDir, job !== null);
  return pathsIn(project.stateDir).flatMap((name): Leftover[] => {
    const part = REBUILDABLE.exec(basename(name))?.[1];
    if (!part) return [];
    return [{ kind: 'clones', name, worth: part === 'work' && isInterrupted ? 'unlanded' : 'spare' }];
  });
}

/** The state folders of repositories that are gone. One that was only moved may have been in the middle of a job. */
export function orphans(): Leftover[] {
  return pathsIn(stateHome()).flatMap((stateDir): Leftover[] => {
    const owner = readIfPresent(join(stateDir, OWNER_FILE));
    if (!owner || existsSync(owner)) return [];
    return [{ kind: 'orphans', name: stateDir, worth: holdsUnsavedFiles(stateDir, true) ? 'unlanded' : 'spare' }];
  });
}

import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { loadFileLocks } from '../files/locks.ts';
import { makeDataDir, type Project } from '../files/project.ts';

export interface Lock {
  release(): void;
}

/**
 * Takes the right to write the journal, or returns null. The kernel frees it however its holder dies, so there is no
 * pid to go stale. The file is never deleted, since two processes could then each lock a file of that name.
 */
export function tryLock({ dataDir }: Pick<Project, 'dataDir'>): Lock | null {
  makeDataDir({ dataDir });
  const descriptor = openSync(join(dataDir, 'lock'), 'a');
  const release = (): void => closeSync(descriptor);
  if (loadFileLocks().tryLock(descriptor)) return { release };
  release();
  return null;
}

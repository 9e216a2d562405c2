import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { makeDataDir, type Project } from '../files/project.ts';

const native: { tryLock(descriptor: number): boolean } = createRequire(import.meta.url)('fs-native-extensions');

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
  if (native.tryLock(descriptor)) return { release };
  release();
  return null;
}

import { join } from 'node:path';
import { findProject } from '../../src/files/project.ts';
import type { Scratch } from './scratch.ts';

/** For ctxd's code in the test's own process, which would otherwise keep its state in the real user's home. */
export function projectOf(scratch: Scratch) {
  return { ...findProject(scratch.root), stateDir: join(scratch.base, 'state') };
}

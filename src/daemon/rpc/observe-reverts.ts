import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOwnFault } from '../../core/errors.ts';
import type { Project } from '../../files/project.ts';
import { readIfReadable } from '../../files/read.ts';
import { type Observation, observe } from './observe.ts';

/**
 * Reads the state with a person's reverts that no daemon has recorded yet. The journal will repeat those, so this state is
 * only to be shown, and not followed. `status` runs in shell prompts, so git is asked once for each move of the target.
 */
export async function observeWithReverts(project: Project): Promise<Observation> {
  const seen = await observe(project);
  const { target } = seen.state;
  if (!target) return seen;
  try {
    const stamp = stampBranch(project, target.branch);
    const record = join(project.dataDir, 'no-reverts');
    const range = `${target.branch} ${target.commit} ${stamp}`;
    if (stamp === target.commit || readIfReadable(record) === range) return seen;
    const state = await (await import('../reverts.ts')).withReverts(project, seen.state, target.branch);
    if (state) return { ...seen, state };
    writeFileSync(record, range);
  } catch (error) {
    // The journal can still be shown while git cannot read the repository, or the disk is full.
    if (isOwnFault(error)) throw error;
  }
  return seen;
}

/** Gives the branch's commit if it has a file of its own, and otherwise a text that changes whenever it may have moved. */
function stampBranch({ commonDir }: Project, branch: string): string {
  const changeTime = (name: string): number | undefined =>
    statSync(join(commonDir, name), { throwIfNoEntry: false })?.ctimeMs;
  const own = readIfReadable(join(commonDir, 'refs', 'heads', branch));
  return own?.trim() ?? ['packed-refs', 'reftable/tables.list'].map(changeTime).join();
}

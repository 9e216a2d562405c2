import type { ProtectionRules } from '../../core/schema/job.ts';
import { kindOf } from '../../files/path-kinds.ts';
import type { Objects } from '../../git/objects.ts';
import { diffTrees, listPaths } from '../../git/trees.ts';
import { isVerifierFile } from '../classify.ts';
import { isTopManifest } from './harness.ts';

const isManifest = (path: string): boolean => isTopManifest(path.slice(path.lastIndexOf('/') + 1));

/**
 * Says whether this tree brings the first manifest to a target that has no gate and no test. There is nothing there yet
 * that a runner's settings could weaken.
 */
export async function startsProject(
  objects: Objects,
  tree: string,
  { gates, target }: ProtectionRules,
): Promise<boolean> {
  if (target === undefined || Object.values(gates).flat().length > 0) return false;
  const targetTree = await objects.treeOf(target);
  const changes = await diffTrees(objects, targetTree, tree);
  if (!changes.some((change) => !change.before && isManifest(change.path))) return false;
  return !(await listPaths(objects, targetTree)).some((path) => isManifest(path) || isVerifierFile(path));
}

/** Says whether a tree has neither a manifest nor any source. */
export async function isEmpty(objects: Objects, tree: string): Promise<boolean> {
  return !(await listPaths(objects, tree)).some((path) => isManifest(path) || kindOf(path) === 'source');
}

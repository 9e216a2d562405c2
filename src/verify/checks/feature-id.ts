import { tryGit } from '../../git/git.ts';
import type { Objects } from '../../git/objects.ts';
import { diffTrees } from '../../git/trees.ts';

const NEVER_RUN = [':!*.md', ':!*.jsonl', ':!.claude-team.json'];
/** Beyond this many paths, searching the whole tree is quicker than matching each of them. */
const MOST_PATHSPECS = 100;

/** No file of this tree names the variable, so only what differs from it has to be searched. */
const lastWithout = new WeakMap<Objects, string>();

/** Says whether a file of the tree names CTXD_FEATURE_ID. A search that fails counts as a yes. */
export async function readsFeatureId(objects: Objects, tree: string): Promise<boolean> {
  const known = lastWithout.get(objects);
  // `ctxd clean` may have removed that tree since.
  const changes = known === undefined ? null : await diffTrees(objects, known, tree).catch(() => null);
  if (changes?.length === 0) return false;
  const isFew = changes && changes.length <= MOST_PATHSPECS && !changes.some(({ path }) => path.includes('\ufffd'));
  const only = isFew ? changes.map(({ path }) => `:(literal)${path}`) : [];
  const { exitCode } = await tryGit(objects.place, [
    'grep',
    '-qIF',
    'CTXD_FEATURE_ID',
    tree,
    '--',
    ...only,
    ...NEVER_RUN,
  ]);
  if (exitCode === 1) lastWithout.set(objects, tree);
  return exitCode !== 1;
}

import { CtxdError } from '../core/errors.ts';
import type { Work } from '../core/schema/outcome.ts';
import { sha256 } from '../files/hash.ts';
import { fields, tryGit } from './git.ts';
import type { Repository } from './repository.ts';
import { type Change, diffTrees, undo } from './trees.ts';

/** Builds a test of whether a path is one of these, or lies in one of them. */
export function within(roots: readonly string[]): (path: string) => boolean {
  const set = new Set(roots);
  return (path) => {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (set.has(path.slice(0, end))) return true;
    }
    return false;
  };
}

/** Returns what an agent changed, with everything pinned put back as the base has it. */
export async function ownWork(
  repo: Repository,
  work: Work,
  pinned: string[],
): Promise<{ tree: string; changes: Change[] }> {
  const { objects } = repo;
  const [base, snapshot] = [await objects.treeOf(work.base), await objects.treeOf(work.commit)];
  const isPinned = within([...work.pinned, ...pinned]);
  const touched = await diffTrees(objects, base, snapshot);
  const tree = await undo(
    objects,
    snapshot,
    touched.filter(({ path }) => isPinned(path)),
  );
  return { tree, changes: await diffTrees(objects, base, tree) };
}

/** Identifies a change whatever it is based on. */
export function patchId(changes: readonly Change[]): string {
  const lines = changes.map(({ path, after }) => `${path}\0${after?.mode}\0${after?.id}\0`).sort();
  return sha256(lines.join('')).slice(0, 16);
}

/** Carries a change from its base over to the target's tip. Files that conflict hold git's markers. */
export async function carryOver(
  repo: Repository,
  change: { base: string; tree: string },
  tip: string,
): Promise<{ tree: string; conflicts: string[] }> {
  if (change.base === tip) return { tree: change.tree, conflicts: [] };
  // Both sides are made children of the base, so that it is the merge base even after an amend or a rebase.
  const side = (tree: string, name: string): Promise<string> => repo.commit(repo.objects, tree, [change.base], name);
  const sides = await Promise.all([side(await repo.objects.treeOf(tip), 'target'), side(change.tree, 'work')]);
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ...sides];
  const { exitCode, stdout, stderr } = await tryGit(repo.place, args);
  const [tree, ...paths] = fields(stdout);
  if (!tree) throw new CtxdError(`\`git merge-tree\` failed, and needs git 2.38 or later: ${stderr.trim()}`);
  return { tree, conflicts: exitCode !== 0 && paths.length === 0 ? ['a renamed folder'] : paths };
}

/** Keeps a snapshot under a ref. One that was there before becomes a second parent, so that nothing is ever lost. */
export async function keepWork(repo: Repository, ref: string, base: string, tree: string): Promise<string> {
  const earlier = await repo.objects.resolve(ref);
  const message = `${ref}\n\nThe workspace as the agent left it. Not verified.\n`;
  const commit = await repo.commit(repo.objects, tree, earlier ? [base, earlier] : [base], message);
  await repo.updateRef(ref, commit);
  return commit;
}

import { candidateRef, JOB_REF } from '../core/ids.ts';
import type { Job, JobOf } from '../core/schema/job.ts';
import type { Candidate } from '../core/schema/outcome.ts';
import { MODE, type TreeEntry } from './objects.ts';
import type { Repository } from './repository.ts';
import { diffTrees, editTree } from './trees.ts';

/** A job names its commits and trees in these fields. */
const OBJECT_FIELDS = ['tree', 'base', 'head', 'target', 'blank'];

/** Keeps what a job needs from the user's `git gc`: its candidate until that has landed, and the rest until the next job. */
export async function holdObjects(repo: Repository, job: Job): Promise<void> {
  if (job.task === 'verify') await holdCandidate(repo, job.verifier.featureId, job.candidate);
  const fields =
    job.task === 'verify' ? variantsOf(job) : Object.entries(job).filter(([field]) => OBJECT_FIELDS.includes(field));
  if (fields.length === 0) return;
  const trees = new Map<string, TreeEntry>();
  const commits: string[] = [];
  for (const [field, id] of fields) {
    if (typeof id !== 'string') continue;
    // A tree that only the vault has is out of git's reach.
    const tree = await repo.objects.resolve(`${id}^{tree}`);
    if (tree === id) trees.set(field, { mode: MODE.tree, id });
    else if (tree) commits.push(id);
  }
  const message = `${JOB_REF}\n\nThis keeps the files of ctxd's latest job from being collected as garbage.\n`;
  await repo.updateRef(JOB_REF, await repo.commit(repo.objects, await repo.objects.writeTree(trees), commits, message));
}

/** The checks run on these trees only where the candidate has edits to tests or protected edits. */
function variantsOf(job: JobOf<'verify'>): [field: string, id: unknown][] {
  const { protectedEdits, additions, withoutWorkers, withOldTests, testsOnTarget, testsToCount } = job;
  if (protectedEdits.length + additions.length === 0) return [];
  return Object.entries({
    withoutWorkers: withoutWorkers.tree,
    withOldTests: withOldTests.tree,
    testsOnTarget,
    testsToCount,
  });
}

/** No ref may lead to a hidden pin, so such a candidate is kept whole in the vault, and the ref keeps only its base. */
async function holdCandidate(repo: Repository, featureId: string, { base, commit }: Candidate): Promise<void> {
  if (await repo.objects.resolve(`${commit}^{commit}`)) return repo.updateRef(candidateRef(featureId), commit);
  const { vault } = repo;
  const baseTree = await vault.treeOf(base);
  const changes = await diffTrees(vault, baseTree, await vault.treeOf(commit));
  for (const { after } of changes) {
    if (after && after.mode !== MODE.submodule) await vault.writeBlob(await vault.read(after.id));
  }
  // Making the same edits again writes each changed folder to the vault.
  await editTree(
    vault,
    baseTree,
    changes.map(({ path, after }) => [path, after]),
  );
  await repo.updateRef(candidateRef(featureId), base);
}

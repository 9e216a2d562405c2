import { UsageError } from '../core/errors.ts';
import { excerpt, oneLine } from '../core/text.ts';
import { git, tryGit } from '../git/git.ts';
import { uncommittedFiles } from '../git/reads.ts';
import type { Repository } from '../git/repository.ts';

/** The commit messages say what work done by hand is for. */
const MESSAGES_KEPT = 12_000;

/** Finds where `head` left `ref`. Against `ref` itself, its newer commits would show as this change undoing them. */
export async function findMergeBase(repo: Repository, ref: string, head: string): Promise<string> {
  const commit = await repo.objects.resolve(`${ref}^{commit}`);
  if (!commit) {
    throw new UsageError(`--base is "${oneLine(ref, 70)}", which names no commit. Give a branch, a tag or a commit.`);
  }
  const { exitCode, stdout } = await tryGit(repo.place, ['merge-base', commit, head]);
  if (exitCode === 0) return stdout.trim();
  throw new UsageError(
    `${ref} and HEAD have no commit in common. In a shallow clone, run \`git fetch --unshallow\`; otherwise use \`ctxd review --all\`.`,
  );
}

/**
 * Without --base, the review covers what this branch has and the target lacks. On the target it covers the last commit.
 */
export async function findDefaultBase(repo: Repository, target: string | null, head: string): Promise<string> {
  const hasTarget = target !== null && (await repo.branchTip(target)) !== null;
  const fork = hasTarget && (await findMergeBase(repo, `refs/heads/${target}`, head));
  if (fork && fork !== head) return fork;
  const parent = await repo.objects.resolve(`${head}^`);
  if (parent) return parent;
  throw new UsageError('HEAD is the first commit, so there is nothing to compare it with. Run `ctxd review --all`.');
}

export async function readMessages(repo: Repository, base: string, head: string): Promise<string> {
  const format = ['--reverse', '--no-merges', '--no-show-signature', '--encoding=UTF-8', '--format=%B'];
  return excerpt((await git(repo.place, ['log', ...format, `${base}..${head}`, '--'])).trim(), MESSAGES_KEPT);
}

export async function hasUncommittedWork(repo: Repository): Promise<boolean> {
  return (await uncommittedFiles(repo.project.root)).length > 0;
}

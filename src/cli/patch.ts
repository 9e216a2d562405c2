import { UsageError } from '../core/errors.ts';
import { attemptRef } from '../core/ids.ts';
import type { Feature } from '../core/state.ts';
import { TEAM_FILE } from '../core/team.ts';
import type { Project } from '../files/project.ts';
import { git } from '../git/git.ts';
import { Repository } from '../git/repository.ts';
import { ownWork } from '../git/work.ts';

/** What a feature landed, or else the Worker's own changes so far. Empty where there is neither. */
export async function patchOf(
  project: Project,
  feature: Feature,
  only: { attempt?: number; paths?: string[] } = {},
): Promise<string> {
  const repo = new Repository(project);
  try {
    const range = await rangeOf(repo, feature, only.attempt);
    if (!range) return '';
    const patch = await git(repo.place, [
      '--literal-pathspecs',
      'diff-tree',
      '-p',
      '-M',
      '--no-commit-id',
      ...range,
      '--',
      ...(only.paths ?? []),
    ]);
    return patch && `${patch}\n`;
  } finally {
    repo.close();
  }
}

async function rangeOf(
  repo: Repository,
  { spec, progress, commit }: Feature,
  attempt: number | undefined,
): Promise<string[] | null> {
  if (attempt !== undefined) {
    const kept = await repo.objects.resolve(attemptRef(spec.id, attempt));
    if (kept) return [`${kept}^`, kept];
    throw new UsageError(`No attempt ${attempt} of ${spec.id} is kept. See \`ctxd show ${spec.id}\`.`);
  }
  if (progress.work) return [progress.work.base, (await ownWork(repo, progress.work, [TEAM_FILE, '.ctxd'])).tree];
  // A feature that was already there passes on a commit that is somebody else's.
  const message = commit === null ? '' : (await repo.objects.read(commit)).toString();
  return commit !== null && message.includes(`\nCtxd-Feature: ${spec.id}\n`) ? [commit] : null;
}

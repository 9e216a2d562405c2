import { UsageError } from '../../core/errors.ts';
import { attemptRef } from '../../core/ids.ts';
import type { Feature } from '../../core/machine/state.ts';
import { TEAM_FILE } from '../../core/team.ts';
import type { Project } from '../../files/project.ts';
import { git } from '../../git/git.ts';
import { Repository } from '../../git/repository.ts';
import { ownWork } from '../../git/work.ts';

type Range = [from: string, to: string];

/** What a feature landed, or else the Worker's own changes so far. Empty where there is neither. */
export async function patchOf(
  project: Project,
  feature: Feature,
  only: { attempt?: number; paths?: string[] } = {},
): Promise<string> {
  const range = await rangeOf(project, feature, only.attempt);
  if (!range) return '';
  const diff = ['--literal-pathspecs', 'diff-tree', '-p', '-M', ...range];
  const patch = await git({ cwd: project.root }, [...diff, '--', ...(only.paths ?? [])]);
  return patch && `${patch}\n`;
}

export async function rangeOf(project: Project, feature: Feature, attempt?: number): Promise<Range | null> {
  const repo = new Repository(project);
  const range = attempt === undefined ? latestRange(repo, feature) : attemptRange(repo, feature.spec.id, attempt);
  return range.finally(() => repo.close());
}

async function attemptRange(repo: Repository, id: string, attempt: number): Promise<Range> {
  const kept = await repo.objects.resolve(attemptRef(id, attempt));
  if (kept) return [`${kept}^`, kept];
  throw new UsageError(`No attempt ${attempt} of ${id} is kept. See \`ctxd show ${id}\`.`);
}

async function latestRange(repo: Repository, { spec, soFar, commit }: Feature): Promise<Range | null> {
  if (soFar.work) return [soFar.work.base, (await ownWork(repo, soFar.work, [TEAM_FILE, '.ctxd'])).tree];
  // A feature that was already there passes on a commit that is somebody else's.
  const message = commit === null ? '' : (await repo.objects.read(commit)).toString();
  return commit !== null && message.includes(`\nCtxd-Feature: ${spec.id}\n`) ? [`${commit}^`, commit] : null;
}

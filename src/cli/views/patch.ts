import { UsageError } from '../../core/errors.ts';
import { attemptRef } from '../../core/ids.ts';
import type { Feature } from '../../core/machine/state.ts';
import type { Edit } from '../../core/schema/tests.ts';
import { TEAM_FILE } from '../../core/team.ts';
import type { Project } from '../../files/project.ts';
import { git } from '../../git/git.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import { Repository } from '../../git/repository.ts';
import { editTree, entryAt } from '../../git/trees.ts';
import { ownWork } from '../../git/work.ts';

type Range = [from: string, to: string];

/** What a feature landed, or else the Worker's own changes so far. Empty where there is neither. */
export async function patchOf(project: Project, feature: Feature, only: { attempt?: number } = {}): Promise<string> {
  const range = await rangeOf(project, feature, only.attempt);
  if (!range) return '';
  const patch = await git({ cwd: project.root }, ['diff-tree', '-p', '-M', ...range]);
  return patch && `${patch}\n`;
}

/** Shows edits by the versions that they name. One that c9e03ab recorded names no old version, which the work's base has. */
export async function readEditsPatch(project: Project, { soFar }: Feature, edits: readonly Edit[]): Promise<string> {
  const repo = new Repository(project);
  const { vault } = repo;
  try {
    const empty = await vault.writeTree(new Map());
    const base = soFar.work ? await vault.treeOf(soFar.work.base) : empty;
    const entry = (id: string | null): TreeEntry | null => (id === null ? null : { mode: MODE.file, id });
    const olds: [string, TreeEntry | null][] = [];
    for (const { path, before } of edits) {
      olds.push([path, entry(before === undefined ? ((await entryAt(vault, base, path))?.id ?? null) : before)]);
    }
    const sides = [
      await editTree(vault, empty, olds),
      await editTree(
        vault,
        empty,
        edits.map(({ path, blob }) => [path, entry(blob)]),
      ),
    ];
    const patch = await git(vault.place, ['diff-tree', '-p', '-M', ...sides]);
    return patch && `${patch}\n`;
  } finally {
    repo.close();
  }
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

import { UsageError } from '../core/errors.ts';
import { attemptRef } from '../core/ids.ts';
import type { Feature } from '../core/machine/state.ts';
import { REDACTED } from '../core/redact.ts';
import type { Edit } from '../core/schema/tests.ts';
import { TEAM_FILE } from '../core/team.ts';
import type { Project } from '../files/project.ts';
import { fields, git } from '../git/git.ts';
import { MODE } from '../git/objects.ts';
import { Repository } from '../git/repository.ts';
import { editTree, entryAt } from '../git/trees.ts';
import { ownWork } from '../git/work.ts';
import { loadRedactorForViews } from '../secrets/known.ts';
import { scanText } from '../secrets/scan.ts';

export interface Comparison {
  files: { path: string; added: number | null; removed: number | null }[];
  patch: string;
}

type Range = [from: string, to: string];

/** Reads what a feature landed, or else the Worker's own changes so far. The patch is empty where there is neither. */
export async function readPatch(project: Project, feature: Feature, only: { attempt?: number } = {}): Promise<string> {
  const range = await findRange(project, feature, only.attempt);
  if (!range) return '';
  const patch = await git({ cwd: project.root }, ['diff-tree', '-p', '-M', ...range]);
  return redactPatch(project, patch && `${patch}\n`);
}

/** Shows edits by the versions that they name. One from an older journal names no old version, which the work's base has. */
export async function readEditsPatch(project: Project, { soFar }: Feature, edits: readonly Edit[]): Promise<string> {
  const repo = new Repository(project);
  const { vault } = repo;
  try {
    const complete: Edit[] = [];
    for (const edit of edits) {
      const base = edit.before === undefined && soFar.work && (await vault.treeOf(soFar.work.base));
      complete.push(base ? { ...edit, before: (await entryAt(vault, base, edit.path))?.id } : edit);
    }
    return (await compareEdits(repo, complete, ['-M'])).patch;
  } finally {
    repo.close();
  }
}

/** Compares in the vault, which also has the pins that git does not. */
export async function compareEdits(
  { vault, project }: Repository,
  edits: readonly Edit[],
  flags: string[] = [],
): Promise<Comparison> {
  const empty = await vault.writeTree(new Map());
  const writeSide = (side: 'before' | 'blob'): Promise<string> =>
    editTree(
      vault,
      empty,
      edits.map(({ path, [side]: id }) => [path, id ? { mode: MODE.file, id } : null]),
    );
  const sides = [await writeSide('before'), await writeSide('blob')];
  const patch = await git(vault.place, ['diff-tree', '-p', ...flags, ...sides]);
  const files = fields(await git(vault.place, ['diff-tree', '-r', '--numstat', '-z', ...sides])).map((line) => {
    const [added, removed, ...path] = line.split('\t');
    const isBinary = added === '-';
    return {
      path: path.join('\t'),
      added: isBinary ? null : Number(added),
      removed: isBinary ? null : Number(removed),
    };
  });
  return { files, patch: await redactPatch(project, patch && `${patch}\n`) };
}

export async function findRange(project: Project, feature: Feature, attempt?: number): Promise<Range | null> {
  const repo = new Repository(project);
  const range =
    attempt === undefined ? findLatestRange(repo, feature) : findAttemptRange(repo, feature.spec.id, attempt);
  return range.finally(() => repo.close());
}

async function findAttemptRange(repo: Repository, id: string, attempt: number): Promise<Range> {
  const kept = await repo.objects.resolve(attemptRef(id, attempt));
  if (kept) return [`${kept}^`, kept];
  throw new UsageError(`No attempt ${attempt} of ${id} is kept. See \`ctxd show ${id}\`.`);
}

async function findLatestRange(repo: Repository, { spec, soFar, commit }: Feature): Promise<Range | null> {
  if (soFar.work) return [soFar.work.base, (await ownWork(repo, soFar.work, [TEAM_FILE, '.ctxd'])).tree];
  // A feature that was already there passes on a commit that is somebody else's.
  const message = commit === null ? '' : (await repo.objects.read(commit)).toString();
  return commit !== null && message.includes(`\nCtxd-Feature: ${spec.id}\n`) ? [`${commit}^`, commit] : null;
}

/** Redacts a patch for people to read. The attempt that it shows may be the very one that was refused for a secret. */
async function redactPatch(project: Project, patch: string): Promise<string> {
  if (patch === '') return patch;
  const redactor = await loadRedactorForViews(project);
  const shaped = await scanText('patch', patch, { known: [] });
  return redactor.withoutKnown(shaped.reduce((safe, { value }) => safe.replaceAll(value, REDACTED), patch));
}

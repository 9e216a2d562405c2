import type { LeftOut } from '../core/schema/outcome.ts';
import type { Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, diffTrees, editTree } from '../git/trees.ts';
import { within } from '../git/work.ts';
import { findExclusions } from './left-out.ts';
import { findLoadedFiles } from './loaded.ts';
import { type Part, splitIntoParts } from './parts.ts';
import { type FilePatch, readPatches } from './patches.ts';

/** Without a base all of the tree is reviewed, and without paths every file. */
export interface Subject {
  base: string | null;
  tree: string;
  paths: string[];
}

export interface Reading {
  changes: Change[];
  leftOut: LeftOut[];
  /** There is at least one part, even if every file is left out. */
  parts: Part[];
}

interface Sides {
  before: string;
  after: string;
}

/** Reads a change as the Critic will see it. */
export async function readChange(repo: Repository, subject: Subject, team: Team): Promise<Reading> {
  const { objects } = repo;
  const isAudit = subject.base === null;
  const sides = {
    before: subject.base === null ? await objects.writeTree(new Map()) : await objects.treeOf(subject.base),
    after: await objects.treeOf(subject.tree),
  };
  const everything = await diffTrees(objects, sides.before, sides.after);
  const isWanted = subject.paths.length === 0 ? () => true : within(subject.paths);
  const changes = everything.filter(({ path }) => isWanted(path));
  const trusted = isAudit ? sides.after : sides.before;
  const exclusions = await findExclusions(repo, changes, { trusted, isAudit, featureFile: team.featureFile });

  const isUnseen = ({ path }: Change): boolean => !isWanted(path) || exclusions.has(path);
  let patches = await readPatchesWithout(repo, sides, everything.filter(isUnseen));
  const doubtful = changes.filter(({ path }) => !isAudit && exclusions.get(path)?.doubtful);
  const loaded = await findLoadedFiles(objects, patches, doubtful);
  for (const path of loaded) exclusions.delete(path);
  if (loaded.length > 0) patches = await readPatchesWithout(repo, sides, everything.filter(isUnseen));
  return {
    changes,
    leftOut: [...exclusions].map(([path, { reason }]) => ({ path, reason })),
    parts: splitIntoParts(patches, team.autoCritic.partBytes),
  };
}

/** The files go from both trees, so that git never reads them, and no list of paths can outgrow a command line. */
async function readPatchesWithout(repo: Repository, sides: Sides, unwanted: Change[]): Promise<FilePatch[]> {
  const without = (side: keyof Sides): Promise<string> => {
    const removals = unwanted.filter((change) => change[side]).map(({ path }) => [path, null] as const);
    return editTree(repo.objects, sides[side], removals);
  };
  return readPatches(repo.place, await without('before'), await without('after'));
}

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { gitDirOf, type Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { tryGit } from './git.ts';

/** One of the user's work trees. */
export interface Checkout {
  root: string;
  gitDir: string;
}

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  BISECT_START: 'bisect',
};

export function checkoutsOf({ root, commonDir }: Project): Checkout[] {
  const linked = join(commonDir, 'worktrees');
  const pointers = existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name, 'gitdir')) : [];
  const roots = [
    root,
    ...(basename(commonDir) === '.git' ? [dirname(commonDir)] : []),
    ...pointers.map((pointer) => dirname(resolve(dirname(pointer), readIfPresent(pointer)?.trimEnd() ?? ''))),
  ];
  return [...new Set(roots)]
    .filter((each) => existsSync(join(each, '.git')))
    .map((each) => ({ root: each, gitDir: gitDirOf(each) }));
}

/** The checkout that has the branch, also while a rebase or a bisect has detached its HEAD. */
export async function checkoutOfBranch(project: Project, branch: string): Promise<Checkout | null> {
  for (const checkout of checkoutsOf(project)) {
    const read = (name: string): string | undefined => readIfPresent(join(checkout.gitDir, name))?.trim();
    const held = [await headRef(checkout), read('rebase-merge/head-name'), read('rebase-apply/head-name')];
    if (held.includes(`refs/heads/${branch}`) || read('BISECT_START') === branch) return checkout;
  }
  return null;
}

export function operationInProgress({ gitDir }: Checkout): string | null {
  return Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)))?.[1] ?? null;
}

export async function headRef({ root, gitDir }: Checkout): Promise<string | undefined> {
  // With the reftable format, the HEAD file is only a placeholder.
  if (existsSync(join(gitDir, 'reftable'))) {
    return (await tryGit({ cwd: root }, ['symbolic-ref', 'HEAD'])).stdout.trim();
  }
  return readIfPresent(join(gitDir, 'HEAD'))
    ?.trim()
    .replace(/^ref: /, '');
}

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { gitDirOf, type Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { processTable } from '../process/table.ts';
import { isDescendantOf } from '../process/tree.ts';
import { tryGit } from './git.ts';

/** A checkout is one of the user's work trees. */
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

/** These commands change a checkout and its HEAD in several steps. Others, such as `pull` and `stash`, run one of them. */
const MOVING_COMMANDS = ['switch', 'checkout', 'commit', 'merge', 'reset', 'rebase', 'cherry-pick', 'revert', 'am'];
const OPTIONS_WITH_VALUE = ['-c', '-C', '--git-dir', '--work-tree', '--namespace'];

interface RunningGit {
  pid: number;
  root: string;
  command: string;
}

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

/** Finds the checkout that has the branch, also while a rebase or a bisect has detached its HEAD. */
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

/** Lists the git commands that are moving these checkouts now. */
export function runningGits(checkouts: Checkout[]): RunningGit[] {
  return findGits(checkouts, (words) => MOVING_COMMANDS.includes(subcommand(words)));
}

export function isRenamingBranch(project: Project): boolean {
  const renames = (words: string[]): boolean =>
    subcommand(words) === 'branch' && words.some((word) => /^(-[a-z]*m[a-z]*|--mov?e?)$/i.test(word));
  return findGits(checkoutsOf(project), renames).length > 0;
}

function findGits(checkouts: Checkout[], matches: (words: string[]) => boolean): RunningGit[] {
  const moving = [...processTable.commands(processTable.named('git'))]
    .filter(([, words]) => matches(words))
    .map(([pid, words]) => ({ pid, command: subcommand(words) }));
  // git changes to the top of its work tree as it starts.
  const folders = processTable.workingFolders(moving.map(({ pid }) => pid));
  return moving.flatMap(({ pid, command }) => {
    const checkout = checkouts.find(({ root }) => root === folders.get(pid));
    // A git whose hook has started ctxd is waiting for it.
    return checkout && !isDescendantOf(pid) ? [{ pid, root: checkout.root, command }] : [];
  });
}

function subcommand(words: string[]): string {
  const isCommand = (word: string, index: number): boolean =>
    index > 0 && !word.startsWith('-') && !OPTIONS_WITH_VALUE.includes(words[index - 1] ?? '');
  return words.find(isCommand) ?? '';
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

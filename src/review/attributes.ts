import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { git } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, entryAt } from '../git/trees.ts';

type Mark = 'generated' | 'vendored' | 'hand-written';

/** Turning one of GitHub's two attributes off overrules whatever else ctxd would make of the file. */
const MARKS: Record<string, Mark> = { 'linguist-generated': 'generated', 'linguist-vendored': 'vendored' };
const ON = ['set', 'true'];
const OFF = ['unset', 'false'];

/** Reads what the `.gitattributes` files of this tree say about the changed files. */
export async function readMarks(repo: Repository, tree: string, changes: Change[]): Promise<Map<string, Mark>> {
  const answers = (await checkAttributes(repo, tree, changes)).split('\0');
  const marks = new Map<string, Mark>();
  for (let index = 0; index + 2 < answers.length; index += 3) {
    const [path = '', attribute = '', value = ''] = answers.slice(index, index + 3);
    const mark = MARKS[attribute];
    if (mark && ON.includes(value)) marks.set(path, mark);
    else if (OFF.includes(value) && !marks.has(path)) marks.set(path, 'hand-written');
  }
  return marks;
}

/** `check-attr --source` came with git 2.40, so the tree is read into an index of its own. */
async function checkAttributes(repo: Repository, tree: string, changes: Change[]): Promise<string> {
  mkdirSync(repo.project.stateDir, { recursive: true });
  const folder = mkdtempSync(join(repo.project.stateDir, 'attributes-'));
  const place = { ...repo.place, env: { ...repo.place.env, GIT_INDEX_FILE: join(folder, 'index') } };
  try {
    if (await hasAttributes(repo, tree, changes))
      await git(place, ['-c', 'core.splitIndex=false', '-c', 'core.sparseCheckout=false', 'read-tree', tree]);
    const paths = changes.map(({ path }) => `${path}\0`).join('');
    return await git(place, ['check-attr', '--cached', '--stdin', '-z', ...Object.keys(MARKS)], paths);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Without a `.gitattributes` above any changed file, an empty index gives the same answers as one of the whole tree. */
async function hasAttributes({ objects }: Repository, tree: string, changes: Change[]): Promise<boolean> {
  const folders = new Set(['.']);
  for (const { path } of changes) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  for (const folder of folders) if (await entryAt(objects, tree, posix.join(folder, '.gitattributes'))) return true;
  return false;
}

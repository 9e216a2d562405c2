import { fields, git } from './git.ts';
import { MODE, type Objects, type Tree, type TreeEntry } from './objects.ts';

/** A change is one file that differs between two trees. Null means it is absent on that side. */
export interface Change {
  path: string;
  before: TreeEntry | null;
  after: TreeEntry | null;
}

/** Each edit says what to put at a path; null removes the file. */
type TreeEdits = Iterable<readonly [path: string, entry: TreeEntry | null]>;

const EMPTY: Tree = new Map();
const keyOf = (name: string): string => Buffer.from(name).toString('latin1');
const nameOf = (key: string): string => Buffer.from(key, 'latin1').toString();

export function sameEntry(a: TreeEntry | null | undefined, b: TreeEntry | null | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export async function entryAt(objects: Objects, tree: string, path: string): Promise<TreeEntry | null> {
  let entry: TreeEntry | undefined = { mode: MODE.tree, id: tree };
  for (const name of path.split('/')) entry = (await readChildren(objects, entry)).get(keyOf(name));
  return entry ?? null;
}

/** The text is empty for an absent file. */
export async function textOf(objects: Objects, entry: TreeEntry | null): Promise<string> {
  if (!entry || entry.mode === MODE.tree || entry.mode === MODE.submodule) return '';
  return new TextDecoder().decode(await objects.read(entry.id));
}

export async function listPaths({ place }: Objects, tree: string): Promise<string[]> {
  return fields(await git(place, ['ls-tree', '-r', '--name-only', '-z', tree]));
}

export async function diffTrees(objects: Objects, before: string, after: string): Promise<Change[]> {
  const changes: Change[] = [];
  const file = (entry?: TreeEntry): TreeEntry | null => (entry && entry.mode !== MODE.tree ? entry : null);
  const walk = async (prefix: string, oldFolder?: TreeEntry, newFolder?: TreeEntry): Promise<void> => {
    const olds = await readChildren(objects, oldFolder);
    const news = await readChildren(objects, newFolder);
    for (const key of new Set([...olds.keys(), ...news.keys()])) {
      const [old, fresh] = [olds.get(key), news.get(key)];
      if (sameEntry(old, fresh)) continue;
      const path = prefix + nameOf(key);
      if (file(old) || file(fresh)) changes.push({ path, before: file(old), after: file(fresh) });
      await walk(`${path}/`, old, fresh);
    }
  };
  if (before !== after) await walk('', { mode: MODE.tree, id: before }, { mode: MODE.tree, id: after });
  return changes;
}

/** A file or symlink that stands where a new file's folder must be gives way to it. */
export async function editTree(objects: Objects, tree: string, edits: TreeEdits): Promise<string> {
  const edited = await editFolder(objects, { mode: MODE.tree, id: tree }, [...edits]);
  return edited?.id ?? objects.writeTree(EMPTY);
}

/** Puts these files back as they were before. */
export function undo(objects: Objects, tree: string, changes: readonly Change[]): Promise<string> {
  return editTree(
    objects,
    tree,
    changes.map(({ path, before }) => [path, before]),
  );
}

async function editFolder(
  objects: Objects,
  folder: TreeEntry | undefined,
  edits: (readonly [string, TreeEntry | null])[],
): Promise<TreeEntry | undefined> {
  if (edits.length === 0) return folder;
  const original = await readChildren(objects, folder);
  const children = new Map(original);
  const put = (key: string, entry: TreeEntry | null | undefined): unknown =>
    entry ? children.set(key, entry) : children.delete(key);
  const deeper = new Map<string, typeof edits>();
  for (const [path, entry] of edits) {
    const slash = path.indexOf('/');
    const key = keyOf(slash < 0 ? path : path.slice(0, slash));
    if (slash < 0) put(key, entry);
    else if (deeper.has(key)) deeper.get(key)?.push([path.slice(slash + 1), entry]);
    else deeper.set(key, [[path.slice(slash + 1), entry]]);
  }
  for (const [key, inner] of deeper) put(key, await editFolder(objects, children.get(key), inner));

  const unchanged =
    children.size === original.size && [...children].every(([key, entry]) => sameEntry(entry, original.get(key)));
  if (unchanged) return folder;
  return children.size === 0 ? undefined : { mode: MODE.tree, id: await objects.writeTree(children) };
}

async function readChildren(objects: Objects, entry: TreeEntry | undefined): Promise<Tree> {
  return entry?.mode === MODE.tree ? objects.readTree(entry.id) : EMPTY;
}

/** Follows the files that match through one tree after another. Each call looks only at what changed since the last. */
export class TreeFilter {
  private tree: string | null = null;
  private readonly found = new Map<string, TreeEntry>();

  constructor(
    private readonly objects: Objects,
    private readonly matches: (path: string, entry: TreeEntry) => boolean,
  ) {}

  async filesOf(tree: string): Promise<ReadonlyMap<string, TreeEntry>> {
    const previous = this.tree ?? (await this.objects.writeTree(EMPTY));
    for (const { path, after } of await diffTrees(this.objects, previous, tree)) {
      if (after && this.matches(path, after)) this.found.set(path, after);
      else this.found.delete(path);
    }
    this.tree = tree;
    return this.found;
  }
}

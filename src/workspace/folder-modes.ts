import { dirname, join } from 'node:path';
import { reopenFolder } from '../files/folder.ts';
import type { Objects } from '../git/objects.ts';
import { diffTrees } from '../git/trees.ts';

/** git keeps no mode for a folder, so one that a failed test left read-only would turn every later candidate red. */
export class FolderModes {
  private tree: string | null = null;
  /** These folders were in some tree that the clone has held. Each comes after its parent. */
  private readonly folders = new Set(['.']);

  constructor(
    private readonly root: string,
    private readonly objects: Objects,
  ) {}

  async restore(tree: string): Promise<void> {
    const previous = this.tree ?? (await this.objects.writeTree(new Map()));
    for (const { path } of await diffTrees(this.objects, previous, tree)) {
      for (const slash of path.matchAll(/\//g)) this.folders.add(path.slice(0, slash.index));
    }
    this.tree = tree;
    const reached = new Set<string>();
    for (const folder of this.folders) {
      // A job may have put a link in the place of the parent, and that must not be followed.
      const isInside = folder === '.' || reached.has(dirname(folder));
      if (isInside && reopenFolder(join(this.root, folder))) reached.add(folder);
    }
  }
}

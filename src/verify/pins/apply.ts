import type { Pin } from '../../core/schema/feature.ts';
import type { Objects } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { editTree, entryAt } from '../../git/trees.ts';

export async function withPins(repo: Repository, store: Objects, tree: string, pins: readonly Pin[]): Promise<string> {
  for (const { blob } of pins) {
    if (!(await store.resolve(`${blob}^{blob}`))) await store.writeBlob(await repo.vault.read(blob));
  }
  return editTree(
    store,
    tree,
    pins.map(({ path, mode, blob }) => [path, { mode, id: blob }]),
  );
}

/** Builds the tree that an agent may see: with the visible pins, and with nothing at the hidden ones' paths. */
export async function forAgents(repo: Repository, tree: string, pins: readonly Pin[]): Promise<string> {
  const hidden = pins.filter((pin) => pin.hidden);
  const shown = await withPins(
    repo,
    repo.objects,
    tree,
    pins.filter((pin) => !pin.hidden),
  );
  const hiddenPaths: [string, null][] = [];
  // An older version that the target holds is no secret.
  for (const { path, blob } of hidden) {
    if ((await entryAt(repo.objects, shown, path))?.id === blob) hiddenPaths.push([path, null]);
  }
  return editTree(repo.objects, shown, hiddenPaths);
}

import { chmodSync, type Dirent, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inView, type PrivateHome, realPaths } from './mounts.ts';

/** Maps the name of each entry that a private folder shows to the target of its link. */
export function listLinks(folder: string, { installed }: Pick<PrivateHome, 'installed'>): Map<string, string> {
  const links = new Map<string, string>();
  for (const real of realPaths([folder])) {
    for (const entry of listEntries(real)) links.set(entry.name, linkTarget(real, entry));
  }
  if (installed === null) return links;
  const layer = installed + folder;
  for (const entry of listEntries(layer)) {
    // The setup's home was made of links and mount points too, and those are no work of its own.
    const isScaffolding = entry.isSymbolicLink()
      ? links.has(entry.name)
      : entry.isDirectory() && listEntries(join(layer, entry.name)).length === 0;
    if (!isScaffolding) links.set(entry.name, linkTarget(folder, entry, installed));
  }
  return links;
}

/**
 * Leaves exactly these links in a folder that jobs write, and the subfolders whose paths are `kept`. Checking a link costs far
 * less than making it.
 */
export function keepLinks(folder: string, links: ReadonlyMap<string, string>, kept: readonly string[] = []): void {
  chmodSync(folder, 0o700);
  const missing = new Map(links);
  for (const entry of listEntries(folder)) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory() && kept.includes(path)) continue;
    // A job may have left a folder that cannot be emptied as it is.
    if (entry.isDirectory()) keepLinks(path, new Map());
    if (entry.isSymbolicLink() && readLink(path) === links.get(entry.name)) missing.delete(entry.name);
    else rmSync(path, { recursive: true, force: true });
  }
  for (const [name, target] of missing) symlinkSync(target, `${folder}/${name}`);
}

/** A link is followed here, since a relative one could lead out of the view. */
function linkTarget(folder: string, entry: Dirent, layer = ''): string {
  const path = `${layer}${folder}/${entry.name}`;
  const target = entry.isSymbolicLink() ? readLink(path) : null;
  return target?.startsWith('..') ? resolve(folder, target) : inView(path);
}

export function readLink(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    // It has been removed or replaced since it was listed.
    return null;
  }
}

export function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A path that is missing, a file or closed to the user has nothing to show.
    return [];
  }
}

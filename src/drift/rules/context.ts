import type { Document } from '../read/documents.ts';
import type { Setting } from '../read/markdown.ts';
import { ancestry, type Checkout, nameOf, parentOf, resolveFrom } from '../repository/checkout.ts';
import type { Dependencies } from '../repository/dependencies.ts';
import type { Manifest } from '../repository/manifests.ts';
import type { Module } from '../repository/modules.ts';

export interface Context {
  document: Document;
  checkout: Checkout;
  manifests: Manifest[];
  dependencies: Dependencies;
  /** The modules of each group share a parent folder. */
  modules: Module[][];
  /** A former package is one whose line a manifest has lost. The key is its `packageKey`. */
  former: ReadonlyMap<string, string>;
}

const MOST_BASES = 24;

/** Returns the document's own folder, then each one above it. */
export function homeFolders({ document }: Context): string[] {
  return ancestry(document.folder);
}

/** Returns the folders that a piece of text may take for granted: those named above or before it, nearest first. */
export function namedFolders(context: Context, setting: Setting, before = ''): string[] {
  const folders: string[] = [];
  for (const label of [...setting.headings, ...setting.leads, before]) {
    for (const [word] of label.matchAll(/[\p{L}\p{N}_.@[\]/-]+/gu)) {
      const spellings = [word, word.toLowerCase()]
        .map((each) => each.replace(/^\/|\/?\.?$/g, ''))
        .filter((each) => context.checkout.endingIn(nameOf(each)).length > 0);
      if (spellings.length === 0) continue;
      const bases = [...folders.slice(0, MOST_BASES), ...homeFolders(context)];
      const paths = spellings.flatMap((each) => resolveFrom(bases, each));
      const folder = paths.find((path) => context.checkout.folders.has(path));
      const file = paths.find((path) => context.checkout.files.has(path));
      if (folder) folders.unshift(folder);
      else if (file && word.includes('/')) folders.unshift(parentOf(file));
    }
  }
  return [...new Set(folders)].slice(0, MOST_BASES);
}

import { existsSync, realpathSync } from 'node:fs';
import { sep } from 'node:path';

/** The mounts say what a sandboxed process may do with the disk. The rest of it is read-only, and the network stays open. */
export interface Mounts {
  /** Only bubblewrap can give a process a home of its own. */
  home?: PrivateHome;
  /** These folders and files may be written, in the home or outside it. */
  writable: string[];
  readOnly: string[];
  /** What these folders hold cannot be read. */
  maskedFolders: string[];
  /** In these masked folders a write must fail, rather than seem to work and vanish. */
  sealedFolders: string[];
  maskedFiles: string[];
  /** The job's own paths are mounted again, even inside a masked folder. */
  own: string;
  ownReadOnly: string[];
}

/** A private home lies over the user's, at the same path. Its entries are links into a read-only view of the user's. */
export interface PrivateHome {
  /** These folders are the process's own. With a folder in the home, the list also holds those that lead to it. */
  folders: string[];
  /** These entries get no link. */
  omitted: string[];
  /** A write at one of these paths goes to the folder that it maps to. Deleting the path only deletes a link. */
  redirects: Map<string, string>;
  /** These folders are writable in the view. */
  shared: string[];
  /** These folders are in the view too, since links that were made beforehand lead to them. */
  viewed: string[];
  /** These paths are mounted and not linked, since programs record their own real path. */
  toolchains: string[];
  /** This folder holds the private ones, each under its whole path. Without it they are in memory. */
  disk: string | null;
  /** The `disk` has served an earlier process, and whatever that left or changed there must go. */
  isReused: boolean;
  /** This was the `disk` of the setup. What the setup added there covers the user's entries. */
  installed: string | null;
}

/** The root is read-only, so the sandbox's own /dev is the one place where a new folder can be made on every system. */
const VIEW = '/dev/.ctxd';

/** Returns the path at which a process with a private home finds the user's own file. */
export function inView(path: string): string {
  return VIEW + path;
}

export function isInView(path: string): boolean {
  return isWithin(path, VIEW);
}

export function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep);
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

export function outermost(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}

/** Resolves links, and drops the paths that do not exist. */
export function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}

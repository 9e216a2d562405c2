import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../core/errors.ts';
import { normalizeText, readIfReadable } from '../../files/read.ts';

/**
 * Detection sees a project only through these two calls, so it reads a commit as it reads a checkout. The top is `.`.
 */
export interface ProjectFiles {
  /** Lists the sorted names in a folder that match. The name of a folder ends with a slash. */
  list(folder: string, pattern: RegExp): Promise<string[]>;
  /** The text is empty for an absent file. */
  read(path: string): Promise<string>;
}

export function checkoutFiles(root: string): ProjectFiles {
  return {
    list: async (folder, pattern) => listFolder(join(root, folder)).filter((name) => pattern.test(name)),
    read: async (path) => normalizeText(readIfReadable(join(root, path)) ?? ''),
  };
}

function listFolder(path: string): string[] {
  try {
    const entries = readdirSync(path, { withFileTypes: true });
    return entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES')) return [];
    throw error;
  }
}

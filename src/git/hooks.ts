import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Repository } from './repository.ts';

/** Finds the hook that git would run in the user's checkout. git passes over a file that is not executable. */
export async function findHook(repo: Repository, name: string): Promise<string | null> {
  const { root, commonDir } = repo.project;
  const folder = (await repo.config('core.hookspath'))?.replace(/^~(?=\/|$)/, homedir()) ?? join(commonDir, 'hooks');
  const path = resolve(root, folder, name);
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile() ? path : null;
  } catch {
    return null;
  }
}

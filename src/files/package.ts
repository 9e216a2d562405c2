import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Returns the path of a file that ships with ctxd. This code lies two folders down, in `src/` and in the bundle alike. */
export function packageFile(...parts: string[]): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), ...parts);
}

export function readPackageFile(path: string): string {
  return readFileSync(packageFile(path), 'utf8');
}

import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../src/files/package.ts';
import type { Scratch } from './scratch.ts';

const NOBODY = 65534;

/** Reads the `workspace.services` of a recipe. */
export function recipe(name: string) {
  return JSON.parse(readFileSync(packageFile('config', 'recipes', 'services', `${name}.json`), 'utf8')).workspace
    .services;
}

/** PostgreSQL refuses root, so a test that is root hands the project to another user, who then runs ctxd. */
export function dropRoot(scratch: Scratch) {
  if (process.getuid?.() !== 0) return;
  appendFileSync(join(scratch.home, '.gitconfig'), '[safe]\ndirectory = *\n');
  execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, scratch.base]);
  scratch.env.XDG_CACHE_HOME = join(scratch.home, '.cache');
  scratch.program = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', ...scratch.program];
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CtxdError } from '../core/errors.ts';
import { shortCommit } from '../core/text.ts';
import { sha256 } from '../files/hash.ts';
import { gitDirOf } from '../files/project.ts';
import { Clone, type CloneSetup } from './clone.ts';
import { fields, git, tryGit } from './git.ts';

export interface Submodule {
  path: string;
  commit: string;
  clone: Clone;
}

export interface SubmoduleEdit {
  path: string;
  patch: Buffer;
}

/** Finds a clone's submodules, outer ones first, each backed by the user's copy. One that the user has not checked out is left out. */
export async function findSubmodules(
  root: string,
  outer: CloneSetup,
  links: Iterable<[path: string, commit: string]>,
): Promise<Submodule[]> {
  const found: Submodule[] = [];
  const waiting = [...links];
  for (const [path, commit] of waiting) {
    const source = { cwd: join(root, path) };
    if (!existsSync(join(source.cwd, '.git'))) continue;
    if ((await tryGit(source, ['cat-file', '-e', commit])).exitCode !== 0) {
      throw new CtxdError(
        `Your copy of the submodule ${path} lacks ${shortCommit(commit)}. Run \`git submodule update\`.`,
      );
    }
    const index = `${outer.index}.${sha256(path).slice(0, 12)}`;
    const clone = new Clone({
      ...outer,
      env: {},
      checkout: source.cwd,
      folder: join(outer.folder, path),
      gitDir: gitDirOf(source.cwd),
      index,
    });
    found.push({ path, commit, clone });
    for (const line of fields(await git(source, ['ls-tree', '-r', '-d', '-z', commit]))) {
      const [, inner, name] = /^160000 commit (\w+)\t(.*)$/s.exec(line) ?? [];
      if (inner) waiting.push([`${path}/${name}`, inner]);
    }
  }
  return found;
}

/** Returns what was changed inside each submodule, as patches. */
export async function takeSubmoduleEdits(submodules: readonly Submodule[]): Promise<SubmoduleEdit[]> {
  const edits: SubmoduleEdit[] = [];
  for (const { path, commit, clone } of submodules) {
    const patch = await clone.patch(commit, (await clone.snapshot([])).tree);
    if (patch.length > 0) edits.push({ path, patch });
  }
  return edits;
}

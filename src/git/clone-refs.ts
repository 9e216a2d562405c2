import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import { readIfPresent } from '../files/read.ts';
import { git } from './git.ts';
import type { Objects } from './objects.ts';

/** Each full name of a ref leads to an object's id. */
export type Refs = Map<string, string>;

const SHOWN = ['refs/heads', 'refs/remotes', 'refs/tags'];

/** Chooses the refs of the user's that a clone's git shows. */
export class CloneRefs {
  private versions = new Map<string, string | null>();

  constructor(
    private readonly gitDir: string,
    private readonly objects: Objects,
  ) {}

  /** The target stands at the job's base. A ref that holds a hidden pin, in a version that the base lacks, is left out. */
  async list(target: { branch: string; commit: string } | undefined, hiddenPaths: readonly string[]): Promise<Refs> {
    const refs = await readRefs(this.gitDir);
    const known = this.versions;
    this.versions = new Map();
    const findVersion = async (commit: string, path: string): Promise<string | null> => {
      const name = `${commit}:${path}`;
      const version = known.has(name) ? known.get(name) : await this.objects.resolve(name);
      this.versions.set(name, version ?? null);
      return version ?? null;
    };
    for (const path of hiddenPaths) {
      // Where the base has the file, other refs hold older versions of it, and they are no secret.
      if (target && (await findVersion(target.commit, path))) continue;
      for (const [name, id] of refs) if (await findVersion(id, path)) refs.delete(name);
    }
    if (target) refs.set(`refs/heads/${target.branch}`, target.commit);
    return refs;
  }
}

/** Reads the branches, remote-tracking refs and tags from their files, as gitrepository-layout(5) describes them. */
export async function readRefs(gitDir: string): Promise<Refs> {
  // Loose refs are read first, as git does, since a `pack-refs` moves them into the file meanwhile.
  const loose = SHOWN.flatMap((folder) => readLooseRefs(gitDir, folder));
  const listing = existsSync(join(gitDir, 'reftable'))
    ? await git({ cwd: gitDir, env: { GIT_DIR: gitDir } }, [
        'for-each-ref',
        '--format=%(objectname) %(refname)',
        ...SHOWN,
      ])
    : (readIfPresent(join(gitDir, 'packed-refs')) ?? '');
  const packed = [...listing.matchAll(/^(\w+) (refs\/(?:heads|remotes|tags)\/.+)$/gm)];
  const values = new Map([...packed.map(([, id = '', name = '']) => [name, id] as const), ...loose]);
  const resolved = [...values].map(
    ([name, value]) => [name, values.get(value.replace(/^ref: /, '')) ?? value] as const,
  );
  return new Map(resolved.filter(([, id]) => /^[0-9a-f]{40,64}$/.test(id)));
}

function readLooseRefs(gitDir: string, folder: string): (readonly [name: string, value: string])[] {
  try {
    return readdirSync(join(gitDir, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = `${folder}/${entry.name}`;
      if (entry.isDirectory()) return readLooseRefs(gitDir, name);
      const value = /^\.|\.lock$/.test(entry.name) ? null : readIfPresent(join(gitDir, name));
      return value ? [[name, value.trim()] as const] : [];
    });
  } catch (error) {
    // git removes a folder along with its last ref.
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

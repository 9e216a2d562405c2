import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pathsIn, removeFolder } from '../files/folder.ts';
import { CLONE_MARK } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { git } from './git.ts';

interface Contents {
  /** The clone borrows the objects of this git directory. */
  source: string;
  alsoBorrow: string[];
  head: string;
  index: string;
}

const BRANCH = 'refs/heads/ctxd';

/**
 * Gives a clone a pristine `.git` of its own, so that agents and checks can use git there. ctxd itself never reads it. It has
 * no remote, no hooks and no branch of the user's.
 */
export async function writeDotGit(folder: string, { source, alsoBorrow, head, index }: Contents): Promise<void> {
  const path = join(folder, '.git');
  const sha256 = head.length === 64;
  const shallow = readIfPresent(join(source, 'shallow'));
  const files = {
    HEAD: `ref: ${BRANCH}\n`,
    [BRANCH]: `${head}\n`,
    'packed-refs': await readTags(source),
    index: readFileSync(index),
    'info/exclude': '',
    ...(shallow === null ? {} : { shallow }),
    'objects/info/alternates': [join(source, 'objects'), ...alsoBorrow, ''].join('\n'),
    config:
      `[core]\n\trepositoryformatversion = ${sha256 ? 1 : 0}\n\tfsmonitor = false\n[gc]\n\tauto = 0\n` +
      '[user]\n\tname = ctxd\n\temail = ctxd@localhost\n[commit]\n\tgpgsign = false\n' +
      (sha256 ? '[extensions]\n\tobjectformat = sha256\n' : ''),
    [CLONE_MARK]: '',
  };
  const wanted = new Map(Object.entries(files).map(([name, content]) => [join(path, name), Buffer.from(content)]));
  try {
    syncFolder(path, wanted);
  } catch {
    // A job has made something there read-only or unreadable.
    await removeFolder(path);
    syncFolder(path, wanted);
  }
}

/** Leaves exactly these files. What is right already stays, since removing a folder takes a millisecond on ext4. */
function syncFolder(folder: string, wanted: ReadonlyMap<string, Buffer>): void {
  const missing = new Map(wanted);
  const prune = (path: string): void => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const content = wanted.get(path);
    if (stats?.isDirectory() && [...wanted.keys()].some((each) => each.startsWith(`${path}/`))) {
      accessSync(path, constants.W_OK);
      for (const name of readdirSync(path)) prune(join(path, name));
    } else if (stats?.isFile() && stats.size === content?.length && readFileSync(path).equals(content)) {
      missing.delete(path);
    } else rmSync(path, { recursive: true, force: true });
  };
  prune(folder);
  for (const [path, content] of missing) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** Returns the tags as lines of `packed-refs`. Version tools such as `git describe` need them. */
async function readTags(gitDir: string): Promise<string> {
  // Loose refs are looked at first, as git does, since a `pack-refs` moves them into the file meanwhile.
  const mayHaveTags =
    existsSync(join(gitDir, 'reftable')) ||
    pathsIn(join(gitDir, 'refs', 'tags')).length > 0 ||
    readIfPresent(join(gitDir, 'packed-refs'))?.includes(' refs/tags/');
  if (!mayHaveTags) return '';
  const format = '--format=%(objectname) %(refname)';
  const tags = await git({ cwd: gitDir, env: { GIT_DIR: gitDir } }, ['for-each-ref', format, 'refs/tags']);
  return tags && `${tags}\n`;
}

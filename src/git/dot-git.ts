import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLONE_MARK } from '../files/project.ts';

interface Contents {
  /** The clone borrows the objects of this git directory. */
  source: string;
  alsoBorrow: string[];
  head: string;
  index: string;
  /** These are lines of `packed-refs`. Version tools such as `git describe` need the tags. */
  tags: string;
}

const BRANCH = 'refs/heads/ctxd';

/**
 * Gives a clone a new `.git` of its own, so that agents and checks can use git there. ctxd itself never reads it. It has
 * no remote, no hooks and no branch of the user's.
 */
export function writeDotGit(folder: string, { source, alsoBorrow, head, index, tags }: Contents): void {
  const path = join(folder, '.git');
  const sha256 = head.length === 64;
  rmSync(path, { recursive: true, force: true });
  for (const each of ['objects/info', 'refs/heads', 'info']) mkdirSync(join(path, each), { recursive: true });
  const files = {
    HEAD: `ref: ${BRANCH}\n`,
    [BRANCH]: `${head}\n`,
    'packed-refs': tags,
    'objects/info/alternates': [join(source, 'objects'), ...alsoBorrow, ''].join('\n'),
    config:
      `[core]\n\trepositoryformatversion = ${sha256 ? 1 : 0}\n\tfsmonitor = false\n[gc]\n\tauto = 0\n` +
      '[user]\n\tname = ctxd\n\temail = ctxd@localhost\n[commit]\n\tgpgsign = false\n' +
      (sha256 ? '[extensions]\n\tobjectformat = sha256\n' : ''),
    [CLONE_MARK]: '',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
  copyFileSync(index, join(path, 'index'));
  if (existsSync(join(source, 'shallow'))) copyFileSync(join(source, 'shallow'), join(path, 'shallow'));
}

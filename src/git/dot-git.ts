import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLONE_MARK } from '../files/project.ts';

export interface DotGit {
  /** The git directory whose objects it borrows. */
  source: string;
  alsoBorrow: string[];
  head: string;
  index: string;
  /** Lines of `packed-refs`. Version tools such as `git describe` need the tags. */
  tags: string;
}

/**
 * Gives a clone a new `.git`, so that agents and checks can use git there. ctxd itself never reads it, so whatever was
 * done to the last one is of no consequence. It has no remote, no hooks and no branch of the user's.
 */
export function renewDotGit(folder: string, { source, alsoBorrow, head, index, tags }: DotGit): void {
  const dotGit = join(folder, '.git');
  rmSync(dotGit, { recursive: true, force: true });
  for (const each of ['objects/info', 'refs/heads', 'info']) mkdirSync(join(dotGit, each), { recursive: true });
  const sha256 = head.length === 64;
  const files = {
    HEAD: 'ref: refs/heads/ctxd\n',
    'refs/heads/ctxd': `${head}\n`,
    'packed-refs': tags,
    'objects/info/alternates': [join(source, 'objects'), ...alsoBorrow, ''].join('\n'),
    config:
      `[core]\n\trepositoryformatversion = ${sha256 ? 1 : 0}\n\tfsmonitor = false\n[gc]\n\tauto = 0\n` +
      '[user]\n\tname = ctxd\n\temail = ctxd@localhost\n[commit]\n\tgpgsign = false\n' +
      (sha256 ? '[extensions]\n\tobjectformat = sha256\n' : ''),
    [CLONE_MARK]: '',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dotGit, name), content);
  copyFileSync(index, join(dotGit, 'index'));
  if (existsSync(join(source, 'shallow'))) copyFileSync(join(source, 'shallow'), join(dotGit, 'shallow'));
}

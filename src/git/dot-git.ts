import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLONE_MARK } from '../files/project.ts';
import { stampOf } from '../files/stamp.ts';

interface Contents {
  /** The git directory whose objects it borrows. */
  source: string;
  alsoBorrow: string[];
  head: string;
  index: string;
  /** Lines of `packed-refs`. Version tools such as `git describe` need the tags. */
  tags: string;
}

const BRANCH = 'refs/heads/ctxd';

/**
 * A clone's own `.git`, so that agents and checks can use git there. ctxd itself never reads it, and builds it anew once
 * anything has touched it. It has no remote, no hooks and no branch of the user's.
 */
export class DotGit {
  private readonly path: string;
  private built: { from: string; stamp: string | null } | null = null;

  constructor(folder: string) {
    this.path = join(folder, '.git');
  }

  renew({ head, index, ...lasting }: Contents): void {
    const from = JSON.stringify(lasting);
    const isUntouched = this.built?.stamp && this.built.from === from && this.built.stamp === stampOf(this.path);
    if (!isUntouched) this.build(lasting, head.length === 64);
    overwrite(join(this.path, BRANCH), Buffer.from(`${head}\n`));
    overwrite(join(this.path, 'index'), readFileSync(index));
    this.built = { from, stamp: stampOf(this.path) };
  }

  private build({ source, alsoBorrow, tags }: Omit<Contents, 'head' | 'index'>, sha256: boolean): void {
    rmSync(this.path, { recursive: true, force: true });
    for (const each of ['objects/info', 'refs/heads', 'info']) mkdirSync(join(this.path, each), { recursive: true });
    const files = {
      HEAD: `ref: ${BRANCH}\n`,
      'packed-refs': tags,
      'objects/info/alternates': [join(source, 'objects'), ...alsoBorrow, ''].join('\n'),
      config:
        `[core]\n\trepositoryformatversion = ${sha256 ? 1 : 0}\n\tfsmonitor = false\n[gc]\n\tauto = 0\n` +
        '[user]\n\tname = ctxd\n\temail = ctxd@localhost\n[commit]\n\tgpgsign = false\n' +
        (sha256 ? '[extensions]\n\tobjectformat = sha256\n' : ''),
      [CLONE_MARK]: '',
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(this.path, name), content);
    if (existsSync(join(source, 'shallow'))) copyFileSync(join(source, 'shallow'), join(this.path, 'shallow'));
  }
}

/** In place, since ext4 flushes a file that is emptied and written again, which takes milliseconds. */
function overwrite(path: string, content: Buffer): void {
  writeFileSync(path, content, { flag: existsSync(path) ? 'r+' : 'w' });
  truncateSync(path, content.length);
}

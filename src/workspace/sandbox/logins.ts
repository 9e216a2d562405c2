import { constants, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseObject } from '../../core/json.ts';
import { syncToDisk } from '../../files/write.ts';
import { realPaths } from '../../process/mounts.ts';

/**
 * Keeps an agent's copy of a login and the user's file equal. A CLI that refreshes its token spends the old one, so
 * whichever side is left with that is logged out.
 */
export class Login {
  private agreed: Buffer | null = null;

  constructor(
    private readonly file: string,
    private readonly copy: string,
  ) {}

  /** When both have changed, the user's file wins. Deleting or spoiling the copy changes nothing for the user. */
  sync(): void {
    const [real = this.file] = realPaths([this.file]);
    if (realPaths([dirname(this.copy)])[0] !== dirname(this.copy)) return;
    const [theirs, ours] = [readPlainFile(real), readPlainFile(this.copy)];
    if (this.isNews(theirs)) this.adopt(theirs, this.copy);
    else if (this.isNews(ours) && (theirs !== null || this.agreed === null)) this.adopt(ours, real);
  }

  /** A file that is being written in place is empty or cut short for a moment. */
  private isNews(content: Buffer | null): content is Buffer {
    if (!content?.length || this.agreed?.equals(content)) return false;
    return !this.agreed || !parseObject(this.agreed.toString()) || Boolean(parseObject(content.toString()));
  }

  private adopt(content: Buffer, path: string): void {
    const draft = join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode: constants.S_IRUSR | constants.S_IWUSR, flag: 'wx' });
    syncToDisk(draft);
    renameSync(draft, path);
    this.agreed = content;
  }
}

function readPlainFile(path: string): Buffer | null {
  try {
    return lstatSync(path).isFile() ? readFileSync(path) : null;
  } catch {
    // There is no such login.
    return null;
  }
}

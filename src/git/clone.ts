import { lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { CtxdError } from '../core/errors.ts';
import { listed, oneLine } from '../core/text.ts';
import { reopenFolder } from '../files/folder.ts';
import { readIfPresent, readIfReadable } from '../files/read.ts';
import { type Env, type RunResult, run, stream } from '../process/run.ts';
import { readRefs } from './clone-refs.ts';
import { type Extras, writeDotGit } from './dot-git.ts';
import { fields, type GitPlace, git, gitCommand, tryGit } from './git.ts';

export interface CloneSetup {
  folder: string;
  /** This is the user's git directory. Its objects, filters, LFS store and excludes apply; its index and refs are not touched. */
  gitDir: string;
  index: string;
  env: Env;
  /** Returns the user's global ignore patterns. */
  excludes(): Promise<string>;
  /** Returns the settings that decide which bytes a checkout writes, such as filters and line ends. */
  conversions?(): Promise<string>;
  /** This is the user's checkout, whose line ends the clone follows. */
  checkout?: string;
}

/** These override the settings of the user's checkout that would make a clone partial, or make git miss a change. */
const SETTINGS = [
  'core.bare=false',
  'core.sparseCheckout=false',
  'core.splitIndex=false',
  'core.ignoreStat=false',
  'core.checkStat=default',
  'core.trustctime=true',
  'core.untrackedCache=false',
  'core.safecrlf=false',
  'core.quotePath=false',
  'index.sparse=false',
  'submodule.recurse=false',
].flatMap((setting) => ['-c', setting]);

/** git says this of files that it has left out, and may still exit 0. An unreadable file of settings is not one of them. */
const SKIPPED =
  /^(?!warning: unable to access '\/).*(embedded git repository|could not open directory|Permission denied)/m;

/** This is what ctxd itself last put into the clone. */
interface Held {
  /** The index holds this tree. */
  tree: string;
  /** These untracked paths were kept when the rest were last removed. It is null if a job may have left others since. */
  keep: string | null;
}

/** A clone is a private folder of the repository's files, tracked through an index that lies outside it. */
export class Clone {
  private readonly place: GitPlace;
  private held: Held | null = null;

  constructor(private readonly setup: CloneSetup) {
    const { folder, gitDir, index, env } = setup;
    this.place = { cwd: folder, env: { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } };
    mkdirSync(dirname(index), { recursive: true });
  }

  /** Leaves the tree's files and `keep`, and nothing else. */
  async reset(tree: string, keep: readonly string[]): Promise<void> {
    await this.followConversions();
    const { held } = this;
    const isUntouched = held?.keep === keep.join('\0');
    if (isUntouched && held.tree === tree) return;
    this.held = null;
    // Each of these two walks every folder, so they run side by side.
    const [isRight] = held?.tree === tree ? await Promise.all([this.matchesIndex(), this.clean(keep)]) : [false];
    if (!isRight) await this.checkOut(tree);
    if (!isRight && !isUntouched) await this.clean(keep);
    this.holdCleanly(tree, keep);
  }

  /** The owner calls this before anything else may write to the folder. */
  lend(): void {
    if (this.held) this.held.keep = null;
  }

  /** Makes the next `reset` trust nothing. */
  forget(): void {
    this.held = null;
  }

  /** Makes the tracked files those of the tree. Untracked files stay. */
  async restore(tree: string): Promise<void> {
    const isIndexed = this.held?.tree === tree;
    this.held = null;
    if (!isIndexed || !(await this.matchesIndex())) await this.checkOut(tree);
    this.held = { tree, keep: null };
  }

  async renewDotGit(head: string, extras?: Extras): Promise<void> {
    const { folder, gitDir, index } = this.setup;
    const given = extras ?? { alsoBorrow: [], settings: [], refs: await readRefs(gitDir) };
    await writeDotGit(folder, { source: gitDir, head, index, ...given });
  }

  async tracked(): Promise<string[]> {
    return fields(await this.git(['ls-files', '-z']));
  }

  /** Has git look again at files whose times changed. A reset would write them anew, and so set off a rebuild. */
  async refreshIndex(): Promise<void> {
    await tryGit(this.prepare(), [...SETTINGS, 'update-index', '-q', '--ignore-submodules', '--refresh']);
  }

  /** Removes every untracked and ignored file but these, and returns what it removed. */
  async clean(keep: readonly string[]): Promise<string[]> {
    const clean = (): Promise<string> => this.git(['clean', '-ffdx', ...keep.flatMap((path) => ['-e', pattern(path)])]);
    const output = await clean().catch(() => this.makeWritable().then(clean));
    return [...output.matchAll(/^Removing (.*)$/gm)].map(([, path = '']) => path);
  }

  /** Lists untracked and ignored paths, apart from these. With `folders`, a wholly untracked folder is one path. */
  async untracked(except: readonly string[], folders: boolean): Promise<string[]> {
    const flags = [...(folders ? ['--directory'] : []), ...except.flatMap((path) => ['-x', pattern(path)])];
    return fields(await this.git(['ls-files', '-z', '--others', ...flags]));
  }

  /**
   * Stores the files as they are, committed or not, apart from `except` and from ignored ones, which are removed.
   * Unless git has stored all the rest, it throws and removes nothing.
   */
  async snapshot(except: readonly string[]): Promise<{ tree: string; ignored: string[]; setAside: string | null }> {
    this.held = null;
    const excludes = `${this.setup.index}.excludes`;
    const patterns = [await this.setup.excludes(), ...except.map(pattern), ''].join('\n');
    if (readIfPresent(excludes) !== patterns) writeFileSync(excludes, patterns);
    const withExcludes = ['-c', `core.excludesFile=${excludes}`];
    const add = (): Promise<RunResult> =>
      tryGit(this.prepare(), [...SETTINGS, ...withExcludes, 'add', '--all', '--ignore-errors']);
    let added = await add();
    if (!isComplete(added)) {
      await this.makeWritable();
      await this.flattenNested(added.stderr, withExcludes);
      added = await add();
    }
    const setAside = added.exitCode === 1 ? await this.setAsideUnstorable(added.stderr, withExcludes) : null;
    if (setAside) added = await add();
    if (!isComplete(added)) {
      const cause = added.exitCode === null ? '`git add` was ended by a signal' : oneLine(added.stderr, 600);
      throw new CtxdError(`git could not store the files in ${this.setup.folder}: ${cause}. They are still there.`);
    }
    const tree = await this.git(['write-tree']);
    const ignored = await this.clean(except);
    this.holdCleanly(tree, except);
    return { tree, ignored, setAside };
  }

  /** Returns the difference between two trees, as a patch that `git apply` takes. It need not be UTF-8. */
  patch(from: string, to: string): Promise<Buffer> {
    const { argv, ...options } = gitCommand(this.prepare(), [...SETTINGS, 'diff-tree', '-p', '--binary', from, to]);
    return buffer(stream(argv, options));
  }

  /** Moves out what no commit can ever hold, such as a pipe or a folder named `.GIT`, and says where it went. */
  private async setAsideUnstorable(errors: string, withExcludes: string[]): Promise<string | null> {
    const { folder } = this.setup;
    const listing = await this.git([...withExcludes, 'ls-files', '-z', '--others', '--modified', '--exclude-standard']);
    const paths = fields(listing).filter((path) => {
      const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
      const isSpecial = stats && !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
      return isSpecial || errors.includes(`invalid path '${path}'`);
    });
    if (paths.length === 0) return null;
    const destination = mkdtempSync(join(dirname(this.setup.index), 'unstorable-'));
    for (const path of paths) {
      mkdirSync(dirname(join(destination, path)), { recursive: true });
      renameSync(join(folder, path), join(destination, path));
    }
    return `${listed(paths)} (moved to ${destination})`;
  }

  /** git does not write a file again when only its filter has changed, unless the index has forgotten the file. */
  private async followConversions(): Promise<void> {
    const record = `${this.setup.index}.conversions`;
    const conversions = (await this.setup.conversions?.()) ?? '';
    if (conversions === (readIfPresent(record) ?? '')) return;
    this.held = null;
    rmSync(this.setup.index, { force: true });
    writeFileSync(record, conversions);
  }

  /** Looking does not rewrite the index, as a reset does, and usually finds nothing. */
  private async matchesIndex(): Promise<boolean> {
    return isComplete(await tryGit(this.prepare(), [...SETTINGS, 'diff-files', '--quiet', '--ignore-submodules']));
  }

  private async checkOut(tree: string): Promise<void> {
    const reset = (): Promise<string> => this.git(['read-tree', '--reset', '-u', tree]);
    await reset().catch(async () => {
      await this.makeWritable();
      rmSync(this.setup.index, { force: true });
      await reset();
    });
    await this.keepLineFeeds();
  }

  /** With `core.autocrlf`, a checkout has CRLF only in the files that git wrote. A script that was written there still runs. */
  private async keepLineFeeds(): Promise<void> {
    const { checkout, conversions } = this.setup;
    if (!checkout || !/^core\.autocrlf=(true|yes|on|1)$/im.test((await conversions?.()) ?? '')) return;
    const paths = fields(await this.git(['ls-files', '--eol', '-z']))
      .flatMap((line) => /^i\/lf +w\/crlf +attr\/[^\t]*\t(.*)$/s.exec(line)?.[1] ?? [])
      .filter((path) => !readIfReadable(join(checkout, path))?.includes('\r\n'));
    if (paths.length === 0) return;
    // git writes no file that looks up to date.
    for (const path of paths) rmSync(join(this.setup.folder, path));
    const write = ['-c', 'core.autocrlf=input', 'checkout-index', '--force', '--index', '-z', '--stdin'];
    await git(this.prepare(), [...SETTINGS, ...write], paths.join('\0'));
  }

  private holdCleanly(tree: string, keep: readonly string[]): void {
    this.held = { tree, keep: keep.join('\0') };
  }

  /** A `.git` that an agent made in a subfolder would hide that folder's files, so it goes. */
  private async flattenNested(warnings: string, withExcludes: string[]): Promise<void> {
    const added = [...warnings.matchAll(/adding embedded git repository: (.*)$/gm)].map(([, path = '']) => path);
    if (added.length > 0) await this.git(['update-index', '--force-remove', '--', ...added]);
    for (let round = 0; round < 8; round++) {
      const others = fields(await this.git([...withExcludes, 'ls-files', '-z', '--others', '--exclude-standard']));
      const nested = others.filter((path) => path.endsWith('/'));
      if (nested.length === 0) return;
      for (const path of nested) rmSync(join(this.setup.folder, path, '.git'), { recursive: true, force: true });
    }
  }

  private async makeWritable(): Promise<void> {
    await run(['chmod', '-R', 'u+rwX', this.setup.folder]);
  }

  private git(args: string[]): Promise<string> {
    return git(this.prepare(), [...SETTINGS, ...args]);
  }

  /** A job may have deleted or closed the folder, or put a symlink there that `clean` must never follow. */
  private prepare(): GitPlace {
    const { folder, index } = this.setup;
    // A git that was killed leaves its lock. No other can hold it, since a git that writes the index runs alone.
    rmSync(`${index}.lock`, { force: true });
    if (!reopenFolder(folder)) {
      rmSync(folder, { force: true });
      mkdirSync(folder, { recursive: true });
    }
    return this.place;
  }
}

function isComplete({ exitCode, stderr }: RunResult): boolean {
  return exitCode === 0 && !SKIPPED.test(stderr);
}

/** Builds an ignore pattern for exactly this path. */
function pattern(path: string): string {
  return `/${path.replace(/[\\*?[\] ]/g, '\\$&')}`;
}

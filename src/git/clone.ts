import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CtxdError, isDiskFull } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { readIfPresent } from '../files/read.ts';
import { type Env, run } from '../process/run.ts';
import { writeDotGit } from './dot-git.ts';
import { fields, type GitPlace, git, tryGit } from './git.ts';

export interface CloneSetup {
  folder: string;
  /** The user's git directory. Its objects, filters, LFS store and excludes apply; its index and refs are not touched. */
  gitDir: string;
  index: string;
  env: Env;
  /** The user's global ignore patterns. */
  excludes(): Promise<string>;
}

/** Settings of the user's checkout that would make a clone partial, or make git miss a change. */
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

/** What is known of a clone's files, which saves git processes. */
interface Held {
  /** The tree that the index holds. */
  tree: string;
  /** The untracked paths that were kept when the rest were last removed, or null if a job may have left others since. */
  keep: string | null;
}

/** A private folder of the repository's files, tracked through an index that lies outside it. */
export class Clone {
  private readonly place: GitPlace;
  private held: Held | null = null;

  constructor(private readonly setup: CloneSetup) {
    const { folder, gitDir, index, env } = setup;
    this.place = { cwd: folder, env: { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } };
    mkdirSync(dirname(index), { recursive: true });
    // Left by a crash. Whoever makes a Clone has ended the processes that could hold it.
    rmSync(`${index}.lock`, { force: true });
  }

  /** Leaves the tree's files and `keep`, and nothing else. */
  async reset(tree: string, keep: readonly string[]): Promise<void> {
    const { held } = this;
    const isUntouched = held?.keep === keep.join('\0');
    if (isUntouched && held.tree === tree) return;
    await this.restore(tree);
    if (!isUntouched) await this.clean(keep);
    this.holdCleanly(tree, keep);
  }

  /** Must be called before anything else may write to the folder. */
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
    // Looking does not rewrite the index, as a reset does, and usually finds nothing.
    const look = [...SETTINGS, 'diff-files', '--quiet', '--ignore-submodules'];
    if (!isIndexed || (await tryGit(this.ready(), look)).exitCode !== 0) await this.checkOut(tree);
    this.held = { tree, keep: null };
  }

  async renewDotGit(head: string, alsoBorrow: string[] = []): Promise<void> {
    const tags = await this.git(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags']);
    const { folder, gitDir, index } = this.setup;
    writeDotGit(folder, { source: gitDir, alsoBorrow, head, index, tags: tags && `${tags}\n` });
  }

  /** Removes every untracked and ignored file but these, and returns what it removed. */
  async clean(keep: readonly string[]): Promise<string[]> {
    const clean = (): Promise<string> => this.git(['clean', '-ffdx', ...keep.flatMap((path) => ['-e', pattern(path)])]);
    const output = await clean().catch(() => this.makeWritable().then(clean));
    return [...output.matchAll(/^Removing (.*)$/gm)].map(([, path = '']) => path);
  }

  /** Untracked and ignored paths, apart from these. With `folders`, a wholly untracked folder is one path. */
  async untracked(except: readonly string[], folders: boolean): Promise<string[]> {
    const flags = [...(folders ? ['--directory'] : []), ...except.flatMap((path) => ['-x', pattern(path)])];
    return fields(await this.git(['ls-files', '-z', '--others', ...flags]));
  }

  /** The files as they are, committed or not, apart from `except` and from ignored ones, which are removed. */
  async snapshot(except: readonly string[]): Promise<{ tree: string; ignored: string[]; unreadable: string | null }> {
    this.held = null;
    const excludes = `${this.setup.index}.excludes`;
    const patterns = [await this.setup.excludes(), ...except.map(pattern), ''].join('\n');
    if (readIfPresent(excludes) !== patterns) writeFileSync(excludes, patterns);
    const withExcludes = ['-c', `core.excludesFile=${excludes}`];
    const add = () => tryGit(this.ready(), [...SETTINGS, ...withExcludes, 'add', '--all', '--ignore-errors']);
    let added = await add();
    if (added.exitCode !== 0 || added.stderr.includes('embedded git repository')) {
      await this.flattenNested(added.stderr, withExcludes);
      await this.makeWritable();
      added = await add();
    }
    // The tree would lack those files, and the next `clean` would delete them.
    if (added.exitCode === null || (added.exitCode !== 0 && isDiskFull(added.stderr))) {
      throw new CtxdError(`git could not store the files in ${this.setup.folder}: ${oneLine(added.stderr)}.`);
    }
    // Once the index holds every file that counts, the rest can go while the tree is written.
    const [tree, ignored] = await Promise.all([this.git(['write-tree']), this.clean(except)]);
    if (added.exitCode === 0) this.holdCleanly(tree, except);
    return { tree, ignored, unreadable: added.exitCode === 0 ? null : oneLine(added.stderr) };
  }

  /** The difference between two trees, as a patch that `git apply` takes. */
  patch(from: string, to: string): Promise<string> {
    return this.git(['diff-tree', '-p', '--binary', from, to]);
  }

  private async checkOut(tree: string): Promise<void> {
    const reset = (): Promise<string> => this.git(['read-tree', '--reset', '-u', tree]);
    await reset().catch(async () => {
      await this.makeWritable();
      rmSync(this.setup.index, { force: true });
      await reset();
    });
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
    return git(this.ready(), [...SETTINGS, ...args]);
  }

  /** A job may have deleted the folder, or put a symlink there that `clean` must never follow. */
  private ready(): GitPlace {
    const { folder } = this.setup;
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(folder, { force: true });
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
    return this.place;
  }
}

/** An ignore pattern for exactly this path. */
function pattern(path: string): string {
  return `/${path.replace(/[\\*?[\] ]/g, '\\$&')}`;
}

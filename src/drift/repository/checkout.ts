import { readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LIMITS } from '../../core/limits.ts';
import { appendTo, memoized } from '../../core/lists.ts';
import { fields, git, tryGit } from '../../git/git.ts';
import { words } from '../read/phrases.ts';

/** Such a file does not stand for the one that it was made from. */
const BACKUP = /\.(bak|backup|old|orig)$/;

/** A checkout holds the files that git tracks or would track. Paths are relative to its root, which is ''. */
export class Checkout {
  readonly folders = new Set(['']);
  /** Paths are listed by their last segment. A file is also listed without its extension, as imports name it. */
  private readonly byName = new Map<string, string[]>();
  private readonly matches = new Map<string, string[]>();
  private readonly foldersByType = new Map<string, Set<string>>();
  private ignored: Set<string> | undefined;

  static async open(root: string): Promise<Checkout> {
    const args = ['ls-files', '-z', '-t', '--cached', '--deleted', '--others', '--exclude-standard'];
    const entries = fields(await git({ cwd: root }, args));
    // Each entry starts with a letter for its status. A repository inside this one ends in a slash.
    const pathOf = (entry: string): string => entry.slice(2, entry.endsWith('/') ? -1 : undefined);
    const files = new Set(entries.map(pathOf));
    const deleted = entries.filter((entry) => entry.startsWith('R')).map(pathOf);
    for (const file of deleted) files.delete(file);
    return new Checkout(root, files, deleted);
  }

  private constructor(
    readonly root: string,
    readonly files: ReadonlySet<string>,
    /** These files are in git's index, but no longer on disk. */
    readonly deleted: readonly string[],
  ) {
    for (const file of files) {
      this.list(file);
      const dot = file.lastIndexOf('.');
      if (dot > file.lastIndexOf('/') + 1 && !BACKUP.test(file)) this.list(file.slice(0, dot));
      for (let folder = parentOf(file); !this.folders.has(folder); folder = parentOf(folder)) {
        this.folders.add(folder);
        this.list(folder);
      }
    }
  }

  /** Whatever lies below a submodule or a link cannot be seen from here, and counts as present. */
  has(path: string): boolean {
    return this.folders.has(path) || ancestry(path).some((each) => this.files.has(each));
  }

  /** Works like `has`, for a path as a text writes it. Without a last slash, it may be a file less its extension. */
  hasAsWritten(path: string, written: string): boolean {
    return this.has(path) || (!written.endsWith('/') && this.byName.get(nameOf(path))?.includes(path) === true);
  }

  /** Returns the files and folders whose last segments are `path`. */
  endingIn(path: string): string[] {
    const named = this.byName.get(nameOf(path)) ?? [];
    return named.filter((each) => each === path || each.endsWith(`/${path}`));
  }

  /** Tells whether some file or folder ends in the path, less any `../` before it. */
  hasAnywhere(path: string): boolean {
    return this.endingIn(path.replace(/^(\.\.\/)+/, '')).length > 0;
  }

  /** Tells whether the path's folder holds a file with the same extension. */
  keepsItsType(path: string): boolean {
    const extension = posix.extname(path);
    const findFolders = (): Set<string> =>
      new Set([...this.files].filter((file) => file.endsWith(extension)).map(parentOf));
    return memoized(this.foldersByType, extension, findFolders).has(parentOf(path));
  }

  matching(pattern: RegExp): string[] {
    return memoized(this.matches, pattern.source, () => [...this.files].filter((file) => pattern.test(file)));
  }

  /** Returns the last segment of each rule in the `.gitignore` at the top. */
  ignoredNames(): Set<string> {
    this.ignored ??= new Set(
      this.read('.gitignore')
        ?.match(/^[^#!\s]\S*/gm)
        ?.map(nameOf),
    );
    return this.ignored;
  }

  /** Returns null for a file that is too large, outside a sparse checkout, or in UTF-16, as PowerShell saves it. */
  read(file: string): string | null {
    try {
      const path = join(this.root, file);
      if (statSync(path).size > LIMITS.inputFileBytes) return null;
      const bytes = readFileSync(path);
      return bytes.includes(0) ? null : new TextDecoder().decode(bytes);
    } catch {
      return null;
    }
  }

  private list(path: string): void {
    appendTo(this.byName, nameOf(path), path);
  }
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns the path and each folder above it, ending with the root. */
export function ancestry(path: string): string[] {
  const paths = [path];
  for (let each = path; each !== ''; each = parentOf(each)) paths.push(parentOf(each));
  return paths;
}

export function isInside(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** Returns where a path leads from each of the folders, leaving out what is outside the checkout. */
export function resolveFrom(bases: readonly string[], path: string): string[] {
  const paths = bases.map((base) => posix.join(base, path).replace(/^\.$|^\.\/$|\/$/, ''));
  return paths.filter((each) => !isInside(each, '..') && !each.startsWith('/'));
}

const FOREIGN =
  /^backups?\/|(^|\/)(node_modules|vendor|third[_-]party|site-packages|_*fixtures?_*|testdata|templates?|archived?|openspec|\.\w+\/(skills|commands))\//;

/** A foreign file is another project's, put away, or material for tests and generators. Most skills are installed. */
export function isForeign(file: string): boolean {
  return FOREIGN.test(file);
}

export function isExample(path: string): boolean {
  return /(^|\/)examples?(\/|$)/.test(path);
}

/** Documents repeat each other's mistakes, and lock files and vendored code name what only a dependency needs. */
const NOT_CODE = words(
  '*.md *.mdx *.mdc *.rst *.lock *-lock.json *-lock.yaml *go.sum *.svg *ignore *.map *.jsonl *.log vendor/ node_modules/',
);
/** A program can import a package, but cannot bring it in. */
const PROGRAMS = words('*.ts *.tsx *.mts *.js *.jsx *.mjs *.cjs *.vue *.svelte *.css *.rs *.go');
/** This keeps a command line far below the system's limit. */
const MOST_ARGUMENTS = 500;
const PLAIN_OUTPUT = ['--no-color', '--no-line-number', '--no-column'];

/** Returns those of the paths that git ignores, as a file or as a folder. */
export async function findIgnored(root: string, paths: readonly string[]): Promise<Set<string>> {
  // Git cannot know that a missing path is a folder, unless it is asked about something inside.
  const inside = '/ctxd-probe';
  const questions = paths.flatMap((path) => (/[^/]\.\w+$/.test(path) ? [path] : [path, path + inside]));
  const command = ['-c', 'core.quotePath=false', 'check-ignore', '--no-index'];
  const ignored = await askInBatches(root, questions, (some) => [...command, ...some.map((path) => `./${path}`)]);
  return new Set(ignored.map((path) => path.slice('./'.length).replace(inside, '')));
}

/** Returns those of the names that tracked code or configuration holds. */
export function searchCode(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE]);
}

/** Returns those of the names that a script, a page or a settings file holds. */
export function searchSetup(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE, ...PROGRAMS]);
}

async function search(root: string, names: readonly string[], excluded: string[]): Promise<Set<string>> {
  // On source files, which are small, git's threads cost more than they save.
  const grep = ['grep', '--threads=1', '-I', '-F', '-w', '-o', '-h', ...PLAIN_OUTPUT];
  const paths = excluded.map((glob) => `:(exclude)${glob}`);
  const command = (some: string[]): string[] => [...grep, ...some.flatMap((name) => ['-e', name]), '--', ...paths];
  return new Set(await askInBatches(root, [...new Set(names)], command));
}

/** Asks in arguments and not on stdin, because a git without input is much cheaper to start. */
async function askInBatches(
  root: string,
  questions: string[],
  command: (some: string[]) => string[],
): Promise<string[]> {
  const answers = [];
  for (let start = 0; start < questions.length; start += MOST_ARGUMENTS) {
    answers.push(await tryGit({ cwd: root }, command(questions.slice(start, start + MOST_ARGUMENTS))));
  }
  return answers.flatMap(({ stdout }) => stdout.split('\n').filter(Boolean));
}

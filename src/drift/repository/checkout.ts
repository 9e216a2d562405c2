import { readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LIMITS } from '../../core/limits.ts';
import { appendTo, memoized } from '../../core/lists.ts';
import { fields, git } from '../../git/git.ts';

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
    /** A deleted file is in git's index, but no longer on disk. */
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

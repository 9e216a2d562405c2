import { constants, cpSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import * as z from 'zod';
import { liesInside, pathsIn, removeFolder } from '../../files/folder.ts';
import { isByProduct } from '../../files/path-kinds.ts';
import {
  compareWith,
  type Difference,
  type FileSet,
  Fingerprint,
  removeAdded,
  takeFingerprint,
  walk,
} from './fingerprint.ts';
import { FileWatch } from './watch.ts';

/** A setup installs these rather than builds them. */
const INSTALLED =
  /(^|\/)(node_modules|\.?venv|vendor|__pycache__|\.yarn|\.pnp\..*)(\/|$)|\.egg-info$|[.-]lock(\.\w+)?$/;
/** Among the packages, a generator's own folder has a name such as `.prisma`. These are the package managers'. */
const GENERATORS_FOLDER =
  /^\.(?!(bin|pnpm|store|bun|deno|cache|ignored|modules\.yaml|package-lock\.json|yarn-.*|pnpm-.*)$)/;
const LARGEST_BACKUP = { files: 5000, bytes: 256 * 1024 * 1024 };
/** Looking at fewer files than this takes a few milliseconds. */
const FEWEST_WATCHED = 1000;

/** The first two keys are those of the record that earlier releases left beside each clone. */
export const RecordedOutputs = z.object({
  outputs: z.array(z.string()),
  seal: Fingerprint,
  /** These outputs were built rather than installed. `backup` is their fingerprint, if a copy of them is kept. */
  generated: z.array(z.string()).default([]),
  backup: Fingerprint.nullable().default(null),
  /** These outputs are written anew for every job. */
  rewritten: z.array(z.string()).default([]),
});
type RecordedOutputs = z.infer<typeof RecordedOutputs>;

/**
 * Guards what a setup left in a clone. Changes to what it generated are undone from a copy; others need a new setup.
 */
export class Outputs {
  private watch: FileWatch | null = null;
  private watched = '';

  constructor(
    private readonly folder: string,
    readonly recorded: RecordedOutputs,
    private readonly mayWatch: boolean,
  ) {}

  /** Records the outputs as they are now. */
  static async record(
    folder: string,
    { outputs, rewritten }: Pick<RecordedOutputs, 'outputs' | 'rewritten'>,
    cache: string[],
  ): Promise<RecordedOutputs> {
    const amongPackages = outputs
      .filter((path) => basename(path) === 'node_modules')
      .flatMap((path) => pathsIn(join(folder, path)).filter((each) => GENERATORS_FOLDER.test(basename(each))))
      .map((path) => relative(folder, path));
    const generated = [...outputs.filter((path) => !INSTALLED.test(path)), ...amongPackages].filter(
      (path) => !rewritten.includes(path) && !cache.includes(path),
    );
    const { bytes, ...backup } = takeFingerprint({ folder, paths: generated, except: [...cache, ...rewritten] });
    await removeFolder(backupFolder(folder));
    const isSmall = backup.files <= LARGEST_BACKUP.files && bytes <= LARGEST_BACKUP.bytes;
    const isKept = isSmall && copyAll(generated, folder, backupFolder(folder), cache);
    const except = [...cache, ...rewritten, ...(isKept ? generated : [])];
    const { bytes: _bytes, ...seal } = takeFingerprint({ folder, paths: outputs, except });
    return { outputs, seal, generated, backup: isKept ? backup : null, rewritten };
  }

  /** Removes what was added to the installed files, and says whether they are as the setup left them. */
  async isIntact(cache: string[]): Promise<boolean> {
    const isIntact = removeAdded(await this.compareInstalled(cache));
    const shouldWatch = this.mayWatch && process.platform === 'linux' && this.recorded.seal.files >= FEWEST_WATCHED;
    if (isIntact && shouldWatch && !this.watch) {
      this.watch = new FileWatch(this.installed(cache), `${this.folder}.watched`);
      this.watched = cache.join('\0');
    }
    return isIntact;
  }

  /** Puts the generated files back as the setup left them, and says whether that worked. */
  async restoreGenerated(cache: string[]): Promise<boolean> {
    const { generated, backup, rewritten } = this.recorded;
    const files = { folder: this.folder, paths: generated, except: [...cache, ...rewritten] };
    if (!backup || removeAdded(compareWith(backup, files))) return true;
    await this.removeGenerated();
    if (!copyAll(generated, backupFolder(this.folder), this.folder, [])) return false;
    const { bytes: _bytes, ...restored } = takeFingerprint(files);
    this.recorded.backup = restored;
    return restored.files === backup.files;
  }

  listGeneratedPrograms(): string[] {
    const programs: string[] = [];
    walk({ folder: this.folder, paths: this.recorded.generated, except: [] }, (path, stats) => {
      if (stats.isFile() && stats.mode & constants.S_IXUSR) programs.push(relative(this.folder, path));
    });
    return programs;
  }

  async removeGenerated(): Promise<void> {
    for (const path of this.recorded.generated.filter((each) => liesInside(this.folder, each))) {
      await removeFolder(join(this.folder, path));
    }
  }

  /** Says whether there are outputs that a build may have written. */
  async mayHoldBuild(cache: string[], copied: string[]): Promise<boolean> {
    if (this.recorded.generated.some((path) => !copied.includes(path) && !isByProduct(path))) return true;
    const { written } = await this.compareInstalled(cache);
    return written.some((path) => !isByProduct(relative(this.folder, path)));
  }

  close(): void {
    this.watch?.close();
    this.watch = null;
  }

  private async compareInstalled(cache: string[]): Promise<Difference> {
    const seen = this.watched === cache.join('\0') && (await this.watch?.findDifference());
    if (seen) return seen;
    this.close();
    return compareWith(this.recorded.seal, this.installed(cache));
  }

  private installed(cache: string[]): FileSet {
    const { outputs, generated, backup, rewritten } = this.recorded;
    const except = [...cache, ...rewritten, ...(backup ? generated : [])];
    return { folder: this.folder, paths: outputs.filter((path) => !except.includes(path)), except };
  }
}

function backupFolder(folder: string): string {
  return `${folder}.generated`;
}

/** Returns false if something cannot be copied, such as a socket. */
function copyAll(paths: string[], from: string, to: string, except: string[]): boolean {
  if (!paths.every((path) => liesInside(to, path))) return false;
  try {
    for (const path of paths) {
      cpSync(join(from, path), join(to, path), {
        recursive: true,
        verbatimSymlinks: true,
        preserveTimestamps: true,
        mode: constants.COPYFILE_FICLONE,
        filter: (each) => !except.includes(relative(from, each)),
      });
    }
    return true;
  } catch {
    return false;
  }
}

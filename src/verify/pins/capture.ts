import { lstatSync, readFileSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { LIMITS, MB } from '../../core/limits.ts';
import type { Draft, Pin } from '../../core/schema/feature.ts';
import { sha256 } from '../../files/hash.ts';
import { fields, git } from '../../git/git.ts';
import { MODE } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { verifierFilesNamedIn } from '../named-files.ts';
import { findBuildOutput } from './build-output.ts';

/** Captures a feature's verifier files by content from the user's checkout, committed or not. */
export async function capturePins(
  repo: Repository,
  root: string,
  target: string,
  wanted: Pick<Draft, 'verification' | 'pin' | 'hidden'>,
): Promise<Pin[]> {
  const expand = async (paths: string[] = []): Promise<string[]> =>
    (await Promise.all(paths.map((path) => listFilesToPin(root, path)))).flat();
  const hidden = new Set(await expand(wanted.hidden));
  const inCommand = verifierFilesNamedIn(wanted.verification ?? '').filter(
    (path) => tryLstat(root, path)?.isDirectory() === false,
  );
  const output = await findBuildOutput(root, inCommand);
  const named = inCommand.filter((path) => !output.includes(path)).flatMap((path) => withLinkTarget(root, path));
  const paths = [...new Set([...(await expand(wanted.pin)), ...hidden, ...named])];
  if (paths.length > LIMITS.pins) {
    throw new UsageError(
      `That would pin ${paths.length} files, and the limit is ${LIMITS.pins}. Pin only the feature's own tests.`,
    );
  }

  const files = paths.filter((path) => tryLstat(root, path)?.isFile());
  // Files are hashed by path, so that git applies the filters and line-end rules that a commit would.
  const hashed =
    files.length > 0 ? await git({ ...repo.vault.writePlace, cwd: root }, ['hash-object', '-w', '--', ...files]) : '';
  const blobs = new Map(hashed.split('\n').map((blob, index) => [files[index], blob]));
  const pins: Pin[] = [];
  for (const path of paths) {
    const stats = lstatSync(join(root, path));
    const content = stats.isSymbolicLink() ? readlinkSync(join(root, path)) : readFileSync(join(root, path));
    const blob = blobs.get(path) ?? (await repo.vault.writeBlob(content));
    pins.push({
      path,
      mode: modeOf(stats),
      blob,
      digest: sha256(content),
      hidden: hidden.has(path),
      capturedAt: target,
    });
  }
  return pins;
}

async function listFilesToPin(root: string, given: string): Promise<string[]> {
  const path = posix.normalize(given).replace(/\/$/, '');
  if (/^(\/|\.\.(\/|$)|\.git(\/|$)|\.$)/.test(path)) {
    throw new UsageError(`Cannot pin ${given}: a pin must be a file or a folder inside the repository.`);
  }
  const stats = tryLstat(root, path);
  if (!stats) {
    throw new UsageError(`Cannot pin ${given}: there is no such file in ${root}. Write it first, or fix the path.`);
  }
  if (!stats.isDirectory()) return withLinkTarget(root, path);
  const listing = await git({ cwd: root }, [
    '--literal-pathspecs',
    'ls-files',
    '-z',
    '-co',
    '--exclude-standard',
    '--',
    path,
  ]);
  const files = fields(listing).filter((each) => tryLstat(root, each)?.isDirectory() === false);
  if (files.length === 0) throw new UsageError(`Cannot pin ${given}: the folder holds no file that git would take.`);
  return files.flatMap((each) => withLinkTarget(root, each));
}

/** A pinned symlink would be worthless if the Worker could rewrite what it points to. */
function withLinkTarget(root: string, path: string): string[] {
  let real: string;
  try {
    real = relative(root, realpathSync(join(root, path)));
  } catch {
    throw new UsageError(`Cannot pin ${path}: it is a symlink that leads nowhere.`);
  }
  const stats = tryLstat(root, real);
  if (real.startsWith('../')) {
    throw new UsageError(`Cannot pin ${path}: it leads out of the repository. Copy the file in.`);
  }
  if (stats?.isFile() && stats.size > LIMITS.inputFileBytes) {
    throw new UsageError(`Cannot pin ${path}: it is larger than the limit of ${LIMITS.inputFileBytes / MB} MB.`);
  }
  return [...(tryLstat(root, path)?.isSymbolicLink() ? [path] : []), ...(stats?.isFile() ? [real] : [])];
}

function modeOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return MODE.link;
  return stats.mode & 0o100 ? MODE.executable : MODE.file;
}

function tryLstat(root: string, path: string): Stats | null {
  try {
    return lstatSync(join(root, path));
  } catch {
    return null;
  }
}

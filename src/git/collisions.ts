import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import type { Pin } from '../core/schema/feature.ts';
import { fields, type GitPlace, git } from './git.ts';
import { MODE } from './objects.ts';
import type { Change } from './trees.ts';

interface Collisions {
  /** A landing would overwrite these files of the user's. */
  real: string[];
  /** git refuses these files although they equal the incoming version or a pin. They can stay as they are. */
  harmless: Change[];
}

interface IndexEntry {
  blob: string | undefined;
  isSparse: boolean;
}

/** Beyond this many paths, listing the whole index is quicker than matching each of them. */
const MOST_PATHSPECS = 100;

/**
 * Compares the incoming changes with the user's files and index, and changes neither. git itself would overwrite an ignored
 * file, and bring back one that the user has deleted.
 */
export async function findCollisions(place: GitPlace, changes: Change[], pins: readonly Pin[]): Promise<Collisions> {
  const root = place.cwd;
  const [staged, locals] = await Promise.all([readIndex(place, changes), localBlobs(root, changes)]);
  const deleted = new Set(changes.filter(({ after }) => after === null).map(({ path }) => path));
  const found: Collisions = { real: [], harmless: [] };
  for (const change of changes) {
    const { path, before, after } = change;
    if (before?.mode === MODE.submodule || after?.mode === MODE.submodule) continue;
    const stats = statsOf(join(root, path));
    const local = locals.get(path);
    const { blob: inIndex, isSparse = false } = staged.get(path) ?? {};
    const isKnown = local === after?.id || pins.some((pin) => pin.path === path && pin.blob === local);
    const indexIsSafe = inIndex === before?.id || inIndex === after?.id;

    if (local === undefined) {
      const inTheWay = stats ? filesIn(root, path) : fileAbove(root, path);
      const undoesDeletion = before && after && !stats && !isSparse;
      if (after) found.real.push(...inTheWay.filter((each) => !deleted.has(each)));
      if (!indexIsSafe || undoesDeletion) found.real.push(path);
    } else if (after && inIndex === after.id) continue;
    else if (local === before?.id && indexIsSafe) continue;
    else if (after && isKnown && (indexIsSafe || inIndex === local)) found.harmless.push(change);
    else found.real.push(path);
  }
  return found;
}

async function readIndex(place: GitPlace, changes: Change[]): Promise<Map<string, IndexEntry>> {
  const only = changes.length <= MOST_PATHSPECS ? changes.map(({ path }) => path) : [];
  const listing = await git(place, ['--literal-pathspecs', 'ls-files', '--stage', '-t', '-z', '--', ...only]);
  // Each line is "<tag> <mode> <blob> <stage>\t<path>", and the tag S marks a file that a sparse checkout leaves out.
  return new Map(
    fields(listing).map((line) => [
      line.slice(line.indexOf('\t') + 1),
      { blob: line.split(' ')[2], isSparse: line[0] === 'S' },
    ]),
  );
}

/** Hashes the user's files at these paths as git would store them. */
async function localBlobs(root: string, changes: Change[]): Promise<Map<string, string | undefined>> {
  const paths = changes.map(({ path }) => path);
  const files = paths.filter((path) => statsOf(join(root, path))?.isFile());
  const quoted = files.map((path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const hashed =
    files.length > 0 ? (await git({ cwd: root }, ['hash-object', '--stdin-paths'], quoted.join(''))).split('\n') : [];
  const blobs = new Map(files.map((path, index) => [path, hashed[index]]));
  for (const path of paths.filter((each) => statsOf(join(root, each))?.isSymbolicLink())) {
    blobs.set(path, await git({ cwd: root }, ['hash-object', '--stdin'], readlinkSync(join(root, path))));
  }
  return blobs;
}

function filesIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? filesIn(root, path) : [path];
  });
}

/** Finds a file that stands where a folder is needed. */
function fileAbove(root: string, path: string): string[] {
  for (let above = dirname(path); above !== '.'; above = dirname(above)) {
    if (statsOf(join(root, above))?.isDirectory() === false) return [above];
  }
  return [];
}

function statsOf(path: string): Stats | null {
  try {
    return lstatSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

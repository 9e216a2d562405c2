import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import type { Pin } from '../core/schema/feature.ts';
import { fields, git } from './git.ts';
import { MODE } from './objects.ts';
import type { Change } from './trees.ts';

interface Collisions {
  /** The user's files that a landing would overwrite. */
  real: string[];
  /** Files that git refuses although they equal the incoming version or a pin. They can stay as they are. */
  harmless: Change[];
}

/** git itself would bring back a file that the user has deleted, so this is asked before a merge is tried. */
export function changesMissingFile(root: string, changes: Change[]): boolean {
  return changes.some(({ path, before, after }) => before && after && !statsOf(join(root, path)));
}

/** Compares the incoming changes with the user's files and index, and changes neither. */
export async function findCollisions(root: string, changes: Change[], pins: readonly Pin[]): Promise<Collisions> {
  const [staged, locals] = await Promise.all([indexOf(root), localBlobs(root, changes)]);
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

async function indexOf(root: string): Promise<Map<string, { blob: string | undefined; isSparse: boolean }>> {
  // Each line is "<tag> <mode> <blob> <stage>\t<path>", and the tag S marks a file that a sparse checkout leaves out.
  const lines = fields(await git({ cwd: root }, ['ls-files', '--stage', '-t', '-z']));
  return new Map(
    lines.map((line) => [line.slice(line.indexOf('\t') + 1), { blob: line.split(' ')[2], isSparse: line[0] === 'S' }]),
  );
}

/** The user's files at these paths, as git would store them. */
async function localBlobs(root: string, changes: Change[]): Promise<Map<string, string | undefined>> {
  const paths = changes.map(({ path }) => path);
  const files = paths.filter((path) => statsOf(join(root, path))?.isFile());
  const quoted = files.map((path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const hashed = (await git({ cwd: root }, ['hash-object', '--stdin-paths'], quoted.join(''))).split('\n');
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

/** A file that stands where a folder is needed. */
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

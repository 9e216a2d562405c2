import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../core/errors.ts';
import type { Pin } from '../core/feature.ts';
import { fields, git } from './git.ts';
import { MODE } from './objects.ts';
import type { Change } from './trees.ts';

export interface Collisions {
  /** The user's files that a landing would overwrite. */
  real: string[];
  /** Files that git refuses although they equal the incoming version or a pin. They can stay as they are. */
  harmless: Change[];
}

/** Compares the incoming changes with the user's files and index, and changes neither. */
export async function findCollisions(root: string, changes: Change[], pins: readonly Pin[]): Promise<Collisions> {
  const staged = await stagedBlobs(root);
  const deleted = new Set(changes.filter(({ after }) => after === null).map(({ path }) => path));
  const found: Collisions = { real: [], harmless: [] };
  for (const change of changes) {
    const { path, before, after } = change;
    if (before?.mode === MODE.submodule || after?.mode === MODE.submodule) continue;
    const stats = statsOf(join(root, path));
    const local = stats && !stats.isDirectory() ? await blobOf(root, path, stats) : undefined;
    const inIndex = staged.get(path);
    const isKnown = local === after?.id || pins.some((pin) => pin.path === path && pin.blob === local);
    const indexIsSafe = inIndex === before?.id || inIndex === after?.id;

    if (local === undefined) {
      const inTheWay = stats ? filesIn(root, path) : fileAbove(root, path);
      found.real.push(...(after ? inTheWay.filter((each) => !deleted.has(each)) : []), ...(indexIsSafe ? [] : [path]));
    } else if (after && inIndex === after.id) continue;
    else if (local === before?.id && indexIsSafe) continue;
    else if (after && isKnown && (indexIsSafe || inIndex === local)) found.harmless.push(change);
    else found.real.push(path);
  }
  return found;
}

async function stagedBlobs(root: string): Promise<Map<string, string | undefined>> {
  const lines = fields(await git({ cwd: root }, ['ls-files', '--stage', '-z']));
  return new Map(lines.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(' ')[1]]));
}

function blobOf(root: string, path: string, stats: Stats): Promise<string> {
  if (stats.isSymbolicLink()) return git({ cwd: root }, ['hash-object', '--stdin'], readlinkSync(join(root, path)));
  return git({ cwd: root }, ['hash-object', '--', path]);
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

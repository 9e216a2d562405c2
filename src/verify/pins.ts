import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Pin } from '../core/feature.ts';
import type { Feature } from '../core/state.ts';
import { sha256 } from '../files/hash.ts';
import { git, tryGit } from '../git/git.ts';
import { MODE, type Objects, type TreeEntry } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { editTree, entryAt, sameEntry, textOf } from '../git/trees.ts';
import { isTestCase } from './classify.ts';
import { onlyAddsCases } from './new-cases.ts';

/**
 * A feature's pins as they count on this tip. The captured content does, unless the feature has landed before or a
 * newer version has reached the target, from a person or as a later feature's pin (`overtaken`): a landing must never undo that.
 */
export async function currentPins(
  repo: Repository,
  { spec, commit: landed }: Feature,
  tip: string,
  overtaken: readonly string[] = [],
): Promise<Pin[]> {
  const tree = await repo.objects.treeOf(tip);
  const pins: Pin[] = [];
  for (const pin of spec.pins) {
    const onTarget = await entryAt(repo.objects, tree, pin.path);
    const captured = await repo.objects.resolve(`${pin.capturedAt}^{tree}`);
    const atCapture = captured === null ? null : await entryAt(repo.objects, captured, pin.path);
    if (!onTarget || onTarget.mode === MODE.tree || onTarget.id === pin.blob) pins.push(pin);
    else if (landed !== null) pins.push(await replaced(repo, pin, onTarget));
    else if (sameEntry(onTarget, atCapture)) pins.push(pin);
    else if (overtaken.includes(pin.path)) pins.push(await replaced(repo, pin, onTarget));
    else if (!(await changedByPerson(repo, pin, tip))) pins.push(await withLandedCases(repo, pin, atCapture, onTarget));
    else pins.push(await replaced(repo, pin, (await merged(repo, pin, atCapture, onTarget)) ?? onTarget));
  }
  return pins;
}

export async function withPins(repo: Repository, store: Objects, tree: string, pins: readonly Pin[]): Promise<string> {
  for (const { blob } of pins)
    if (!(await store.resolve(`${blob}^{blob}`))) await store.writeBlob(await repo.vault.read(blob));
  return editTree(
    store,
    tree,
    pins.map(({ path, mode, blob }) => [path, { mode, id: blob }]),
  );
}

/** The tree as an agent may see it: with the visible pins, and with nothing at the hidden ones' paths. */
export async function forAgents(repo: Repository, tree: string, pins: readonly Pin[]): Promise<string> {
  const hidden = pins.filter((pin) => pin.hidden);
  const shown = await withPins(
    repo,
    repo.objects,
    tree,
    pins.filter((pin) => !pin.hidden),
  );
  const concealed: [string, null][] = [];
  // An older version that the target holds is no secret.
  for (const { path, blob } of hidden)
    if ((await entryAt(repo.objects, shown, path))?.id === blob) concealed.push([path, null]);
  return editTree(repo.objects, shown, concealed);
}

async function changedByPerson(repo: Repository, { path, capturedAt }: Pin, tip: string): Promise<boolean> {
  const format = '--format=%(trailers:key=Ctxd-Feature,valueonly,separator=%x2C)|';
  const range = (await repo.objects.resolve(`${capturedAt}^{commit}`)) ? `${capturedAt}..${tip}` : tip;
  const log = await git(repo.place, ['--literal-pathspecs', 'log', '--no-show-signature', format, range, '--', path]);
  return log.split('\n').includes('|');
}

/** Cases that an earlier feature added to the file stay, if they fit. Any other edit of a Worker's could weaken the pin. */
async function withLandedCases(repo: Repository, pin: Pin, base: TreeEntry | null, theirs: TreeEntry): Promise<Pin> {
  if (!isTestCase(pin.path) || theirs.mode === MODE.link) return pin;
  if (!onlyAddsCases(await textOf(repo.objects, base), await textOf(repo.objects, theirs))) return pin;
  const both = await merged(repo, pin, base, theirs);
  return both ? replaced(repo, pin, both) : pin;
}

/** Both edits, or null where they do not fit together. */
async function merged(
  repo: Repository,
  pin: Pin,
  base: TreeEntry | null,
  theirs: TreeEntry,
): Promise<TreeEntry | null> {
  if (!base) return null;
  if (base.id === pin.blob) return theirs;
  const folder = mkdtempSync(join(repo.project.dataDir, 'merge-'));
  try {
    const versions = [pin.blob, base.id, theirs.id];
    for (const id of versions) writeFileSync(join(folder, id), await repo.vault.read(id));
    const { exitCode, stdout } = await tryGit({ cwd: folder }, ['merge-file', '-p', ...versions]);
    return exitCode === 0 ? { mode: pin.mode, id: await repo.vault.writeBlob(stdout) } : null;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function replaced(repo: Repository, pin: Pin, { mode, id }: TreeEntry): Promise<Pin> {
  return { ...pin, mode, blob: id, digest: sha256(await repo.vault.read(id)) };
}

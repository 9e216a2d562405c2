import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { proofOf } from '../../core/machine/progress.ts';
import type { Feature, State } from '../../core/machine/state.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { sha256 } from '../../files/hash.ts';
import { git, tryGit } from '../../git/git.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { entryAt, sameEntry, textOf } from '../../git/trees.ts';
import { isTestCase } from '../classify.ts';
import { changedLines, onlyAddsCases } from '../protected/new-cases.ts';
import { caseNames, casesOnlyIn } from './case-names.ts';
import { withCasesOf, withLinesOf } from './merge-cases.ts';
import { undoesEdit } from './undone-edits.ts';

/** A pinned file that has changed on the target since its capture. */
interface Divergence {
  pin: Pin;
  atCapture: TreeEntry | null;
  onTarget: TreeEntry;
}

/**
 * A feature's pins as they count on this tip: a landing must never undo what has reached the target since their capture.
 * `conflicts` are the pins that would, and cannot be merged.
 */
export async function currentPins(
  repo: Repository,
  state: State,
  feature: Feature,
  tip: string,
): Promise<{ pins: Pin[]; conflicts: string[] }> {
  const tree = await repo.objects.treeOf(tip);
  const pins: Pin[] = [];
  const conflicts: string[] = [];
  for (const pin of feature.spec.pins) {
    const onTarget = await entryAt(repo.objects, tree, pin.path);
    const captured = await repo.objects.resolve(`${pin.capturedAt}^{tree}`);
    const atCapture = captured === null ? null : await entryAt(repo.objects, captured, pin.path);
    if (!onTarget || onTarget.mode === MODE.tree || onTarget.id === pin.blob) pins.push(pin);
    else if (feature.commit !== null) pins.push(await replaced(repo, pin, onTarget));
    else if (sameEntry(onTarget, atCapture)) pins.push(pin);
    else {
      const entry = await reconciled(repo, state, feature, tip, { pin, atCapture, onTarget });
      if (!entry) conflicts.push(pin.path);
      pins.push(entry && entry.id !== pin.blob ? await replaced(repo, pin, entry) : pin);
    }
  }
  return { pins, conflicts };
}

async function reconciled(
  repo: Repository,
  state: State,
  feature: Feature,
  tip: string,
  divergence: Divergence,
): Promise<TreeEntry | null> {
  const { spec } = feature;
  const { pin, atCapture, onTarget } = divergence;
  const own = { mode: pin.mode, id: pin.blob };
  const pinners = [...state.features.values()].filter((each) => each.spec.pins.some(({ path }) => path === pin.path));
  // Features whose tests grow one file need not land in the order in which they were added.
  const later = pinners.slice(pinners.findIndex((each) => each.spec.id === spec.id) + 1);
  if (later.some(({ commit }) => commit !== null)) return withAdditions(repo, divergence, onTarget, own, true);

  const authors = await authorsSince(repo, pin, tip);
  if (authors.includes(null)) return (await mergedByGit(repo, divergence)) ?? personsVersion(repo, feature, divergence);
  const cameAsPins = authors.every((id) => pinners.some((each) => each.spec.id === id));
  // A new file that was written afresh for a change of behaviour replaces the cases that assert the old one.
  if (cameAsPins && spec.kind === 'modify' && !atCapture) return own;
  return withAdditions(repo, divergence, own, onTarget, cameAsPins);
}

/** A person who commits to the file has seen the pin in their checkout. But a version that was never shown red proves nothing. */
async function personsVersion(
  repo: Repository,
  { progress }: Feature,
  { pin, onTarget }: Divergence,
): Promise<TreeEntry | null> {
  const provedOn = proofOf(progress)?.target;
  if (provedOn === undefined) return onTarget;
  const tree = await repo.objects.resolve(`${provedOn}^{tree}`);
  if (tree && sameEntry(await entryAt(repo.objects, tree, pin.path), onTarget)) return onTarget;
  const lines = changedLines(
    await textOf(repo.vault, { mode: pin.mode, id: pin.blob }),
    await textOf(repo.vault, onTarget),
  );
  return lines?.removed.length === 0 ? onTarget : null;
}

/** The feature of each commit that has changed the file since its capture, or null for a person. */
async function authorsSince(repo: Repository, { path, capturedAt }: Pin, tip: string): Promise<(string | null)[]> {
  const format = '--format=%(trailers:key=Ctxd-Feature,valueonly,separator=%x2C)|';
  const range = (await repo.objects.resolve(`${capturedAt}^{commit}`)) ? `${capturedAt}..${tip}` : tip;
  const log = await git(repo.place, ['--literal-pathspecs', 'log', '--no-show-signature', format, range, '--', path]);
  return log.split('\n').flatMap((line) => (line.endsWith('|') ? [line.slice(0, -1) || null] : []));
}

/**
 * The newer version with the cases that the older one added, or null if it would lose some. Of a Worker's edits only plain
 * cases are taken, since any other could weaken the pin.
 */
async function withAdditions(
  repo: Repository,
  divergence: Divergence,
  newer: TreeEntry,
  older: TreeEntry,
  olderIsPin: boolean,
): Promise<TreeEntry | null> {
  const {
    pin: { path },
    atCapture,
  } = divergence;
  const isCode = isTestCase(path) || /\.(sh|bash|rs|py|[cm]?[jt]s)$/.test(path);
  if (!isCode || newer.mode === MODE.link || older.mode === MODE.link) return newer;
  const base = await textOf(repo.vault, atCapture);
  const [text, other] = [await textOf(repo.vault, newer), await textOf(repo.vault, older)];
  let both: string | null = text;
  if (casesOnlyIn(other, base, text).length > 0) {
    both = olderIsPin || onlyAddsCases(base, other) ? withCasesOf(text, other, base) : null;
  } else if (olderIsPin && atCapture && caseNames(other).length === 0) both = withLinesOf(text, other, base) ?? text;
  if (both === null) return null;
  if (olderIsPin && atCapture && undoesEdit(both, other, base)) return mergedByGit(repo, divergence);
  return both === text ? newer : { mode: newer.mode, id: await repo.vault.writeBlob(both) };
}

/** Both edits, or null where they do not fit together. */
async function mergedByGit(repo: Repository, { pin, atCapture, onTarget }: Divergence): Promise<TreeEntry | null> {
  if (!atCapture) return null;
  if (atCapture.id === pin.blob) return onTarget;
  const folder = mkdtempSync(join(repo.project.dataDir, 'merge-'));
  try {
    const versions = [pin.blob, atCapture.id, onTarget.id];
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

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { proofOf } from '../../core/machine/progress.ts';
import type { Feature, State } from '../../core/machine/state.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { sha256 } from '../../files/hash.ts';
import { git, tryGit } from '../../git/git.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { entryAt, sameEntry, textOf } from '../../git/trees.ts';
import { isTestCase, isVerifierFile } from '../classify.ts';
import { inlineTests } from '../protected/inline-tests.ts';
import { onlyAddsCases } from '../protected/new-cases.ts';
import { casesOnlyIn } from '../syntax/outline.ts';
import { languageOf } from '../syntax/parse.ts';
import { decodeVersions } from './encoding.ts';
import { mergeCases, mergeLines, repeatsAName, type Versions } from './merge-cases.ts';
import { keepsEveryLine, undoesEdit } from './undone-edits.ts';

/** The target has changed this pinned file since its capture. */
interface Divergence {
  pin: Pin;
  atCapture: TreeEntry | null;
  onTarget: TreeEntry;
}

/**
 * Brings a feature's pins up to this tip, since a landing must never undo what has reached the target after their
 * capture. `conflicts` are the pins that would, and cannot be merged.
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
    else if (feature.commit !== null) pins.push(await replaceContent(repo, pin, onTarget));
    else if (sameEntry(onTarget, atCapture)) pins.push(pin);
    else {
      const entry = await reconcile(repo, state, feature, tip, { pin, atCapture, onTarget });
      if (!entry) conflicts.push(pin.path);
      pins.push(entry && entry.id !== pin.blob ? await replaceContent(repo, pin, entry) : pin);
    }
  }
  return { pins, conflicts };
}

async function reconcile(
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
  const landed = later.filter(({ commit }) => commit !== null);
  if (landed.length > 0) {
    const revises = landed.some((each) => each.spec.kind === 'modify');
    return withAdditions(repo, divergence, onTarget, own, { olderIsPin: true, revises });
  }

  const authors = await listAuthorsSince(repo, pin, tip);
  if (authors.includes(null)) {
    if (atCapture?.id === pin.blob) return onTarget;
    const merged =
      atCapture && (await mergeEntries(repo, own, onTarget, atCapture, (texts) => mergeByGit(repo, texts)));
    return merged ?? personsVersion(repo, feature, divergence);
  }
  const cameAsPins = authors.every((id) => pinners.some((each) => each.spec.id === id));
  // A new file that was written afresh for a change of behaviour replaces the cases that assert the old one.
  if (cameAsPins && spec.kind === 'modify' && !atCapture) return own;
  return withAdditions(repo, divergence, own, onTarget, { olderIsPin: cameAsPins, revises: spec.kind === 'modify' });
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
  const pinned = await textOf(repo.vault, { mode: pin.mode, id: pin.blob });
  return keepsEveryLine(await textOf(repo.vault, onTarget), pinned) ? onTarget : null;
}

/** Lists the feature behind each commit that has changed the file since its capture, with null for a person. */
async function listAuthorsSince(repo: Repository, { path, capturedAt }: Pin, tip: string): Promise<(string | null)[]> {
  const format = '--format=%(trailers:key=Ctxd-Feature,valueonly,separator=%x2C)|';
  const range = (await repo.objects.resolve(`${capturedAt}^{commit}`)) ? `${capturedAt}..${tip}` : tip;
  const log = await git(repo.place, ['--literal-pathspecs', 'log', '--no-show-signature', format, range, '--', path]);
  return log.split('\n').flatMap((line) => (line.endsWith('|') ? [line.slice(0, -1) || null] : []));
}

/**
 * Adds the older version's new cases to the newer one, or returns null if some would be lost. Of a Worker's edits only
 * plain cases are taken, since any other could weaken the pin.
 */
async function withAdditions(
  repo: Repository,
  { pin: { path }, atCapture }: Divergence,
  newer: TreeEntry,
  older: TreeEntry,
  { olderIsPin, revises }: { olderIsPin: boolean; revises: boolean },
): Promise<TreeEntry | null> {
  const isCode = isTestCase(path) || languageOf(path) !== null || /\.(sh|bash)$/.test(path);
  if (!isCode || newer.mode === MODE.link || older.mode === MODE.link) return newer;
  return mergeEntries(repo, newer, older, atCapture, (texts) =>
    olderIsPin ? mergePins(repo, path, texts, revises) : mergeWorkersCases(path, texts),
  );
}

async function mergePins(repo: Repository, path: string, texts: Versions, revises: boolean): Promise<string | null> {
  const { newer, older, base } = texts;
  if ((await casesOnlyIn(path, older)).length > 0) {
    const merged = await mergeCases(path, texts, { revises });
    if (merged !== null) return merged;
    const byLines = await mergeByGit(repo, texts);
    return byLines === null || (await repeatsAName(path, byLines)) ? null : byLines;
  }
  if (base === '') return revises || keepsEveryLine(newer, older) ? newer : null;
  const merged = mergeLines(texts) ?? newer;
  return undoesEdit(merged, older, base) ? mergeByGit(repo, texts) : merged;
}

async function mergeWorkersCases(path: string, texts: Versions): Promise<string | null> {
  const { newer, older, base } = texts;
  const tests = async (text: string): Promise<string> =>
    path.endsWith('.rs') && !isVerifierFile(path) ? inlineTests(text) : text;
  if (await onlyAddsCases(path, await tests(base), await tests(older))) {
    return (await casesOnlyIn(path, older, base)).length > 0 ? mergeCases(path, texts, { mayRename: true }) : newer;
  }
  return (await casesOnlyIn(path, older, base, newer)).length > 0 ? null : newer;
}

/** Merges the texts of three entries, and saves the result as the newer one was saved. */
async function mergeEntries(
  { vault }: Repository,
  newer: TreeEntry,
  older: TreeEntry,
  base: TreeEntry | null,
  merge: (texts: Versions) => Promise<string | null>,
): Promise<TreeEntry | null> {
  const read = async (entry: TreeEntry | null): Promise<Buffer> =>
    !entry || entry.mode === MODE.tree || entry.mode === MODE.submodule ? Buffer.alloc(0) : vault.read(entry.id);
  const { texts, encode } = decodeVersions({
    newer: await read(newer),
    older: await read(older),
    base: await read(base),
  });
  const merged = await merge(texts);
  if (merged === null) return null;
  return merged === texts.newer ? newer : { mode: newer.mode, id: await vault.writeBlob(encode(merged)) };
}

/** Returns null where the two edits conflict. */
async function mergeByGit(repo: Repository, texts: Versions): Promise<string | null> {
  const folder = mkdtempSync(join(repo.project.dataDir, 'merge-'));
  try {
    for (const [name, text] of Object.entries(texts)) writeFileSync(join(folder, name), text);
    const { exitCode } = await tryGit({ cwd: folder }, ['merge-file', 'newer', 'base', 'older']);
    return exitCode === 0 ? readFileSync(join(folder, 'newer'), 'utf8') : null;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function replaceContent(repo: Repository, pin: Pin, { mode, id }: TreeEntry): Promise<Pin> {
  return { ...pin, mode, blob: id, digest: sha256(await repo.vault.read(id)) };
}

import type { JobOf } from '../../core/schema/job.ts';
import type { Edit } from '../../core/schema/outcome.ts';
import { MODE, type Objects, type TreeEntry } from '../../git/objects.ts';
import { type Change, diffTrees, editTree, textOf } from '../../git/trees.ts';
import { within } from '../../git/work.ts';
import { decidesHowTestsRun, globMatcher, isSharedHelper, isTestCase, isVerifierFile } from '../classify.ts';
import { findTestHarnessFiles } from './harness.ts';
import { withWeakenedTestsRestored } from './inline-tests.ts';
import { isPartlyGuarded, withGuardedKeysOf } from './manifests.ts';
import { onlyAddsCases } from './new-cases.ts';

export interface Guarded {
  /** Everything that the Worker changed. */
  changes: Change[];
  /** Its edits to guarded files. They are welcome, but must not be needed. */
  edits: Edit[];
  /** The candidate with those files as the target has them. */
  tree: string;
  onlyNewCases: boolean;
}

export async function findGuarded(
  objects: Objects,
  job: JobOf<'verify'>,
  target: string,
  candidate: string,
): Promise<Guarded> {
  const { guard } = job;
  const isOurs = within([...guard.own, ...job.pins.map(({ path }) => path)]);
  const changes = (await diffTrees(objects, target, candidate)).filter(({ path }) => !isOurs(path));
  const isAllowed = globMatcher(guard.allow);
  const isListed = globMatcher(guard.globs);
  const named = new Set([
    ...guard.paths,
    ...(await findTestHarnessFiles(objects, target, job.gates, job.verifier.command)),
  ]);
  const rust = await rustTextsIn(objects, changes);

  const restored: { change: Change; entry: TreeEntry | null }[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    if (isAllowed(path) || guard.approved.some((edit) => edit.path === path && edit.blob === (after?.id ?? null))) {
      continue;
    }
    const decides = decidesHowTestsRun(path) || isListed(path) || named.has(path);
    if (guard.newTestsFree && !decides && isVerifierFile(path) && (!before || (await addsCases(objects, change)))) {
      continue;
    }
    const isWhollyGuarded =
      decides || isVerifierFile(path) || (await isSharedHelper(path, () => textOf(objects, before)));
    const entry = isWhollyGuarded ? before : await withoutGuardedPart(objects, change, rust);
    if (entry !== after) restored.push({ change, entry });
  }

  let onlyNewCases = true;
  for (const { change } of restored) onlyNewCases &&= await addsCases(objects, change);
  return {
    changes,
    edits: restored.map(({ change }) => editOf(change)),
    tree: await editTree(
      objects,
      candidate,
      restored.map(({ change, entry }) => [change.path, entry]),
    ),
    onlyNewCases,
  };
}

export function editOf({ path, after }: Change): Edit {
  return { path, blob: after?.id ?? null };
}

async function addsCases(objects: Objects, { path, before, after }: Change): Promise<boolean> {
  const holdsCases = (isTestCase(path) || /(^|\/)tests\/[^/]+\.rs$/.test(path)) && !decidesHowTestsRun(path);
  if (!holdsCases || !after || after.mode === MODE.link || before?.mode === MODE.link) return false;
  return onlyAddsCases(path, await textOf(objects, before), await textOf(objects, after));
}

/** The file with its guarded part as it was: a manifest's keys, or the tests inside a Rust source file. */
async function withoutGuardedPart(
  objects: Objects,
  change: Change,
  rust: Map<string, string>,
): Promise<TreeEntry | null> {
  const { path, before, after } = change;
  const isManifest = isPartlyGuarded(path);
  if (!isManifest && !(before && rust.has(path))) return after;
  // A package that is removed whole takes its scripts along. Without the top manifest, a runner would look elsewhere.
  if (!after) return path.includes('/') ? null : before;
  if (after.mode === MODE.link) return before;
  const [old, fresh] = [await textOf(objects, before), await textOf(objects, after)];
  const otherFiles = [...rust].flatMap(([other, text]) => (other === path ? [] : text));
  const text = isManifest
    ? withGuardedKeysOf(path, old, fresh)
    : await withWeakenedTestsRestored(old, fresh, otherFiles);
  if (text === null) return after;
  return text === '' ? before : { mode: after.mode, id: await objects.writeBlob(text) };
}

async function rustTextsIn(objects: Objects, changes: Change[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const { path, after } of changes) {
    if (after && path.endsWith('.rs')) texts.set(path, await textOf(objects, after));
  }
  return texts;
}

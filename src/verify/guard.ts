import type { JobOf } from '../core/job.ts';
import type { Edit } from '../core/outcome.ts';
import { MODE, type Objects, type TreeEntry } from '../git/objects.ts';
import { type Change, diffTrees, editTree, entryAt, textOf } from '../git/trees.ts';
import { within } from '../git/work.ts';
import { decidesHowTestsRun, globMatcher, isTestCase, isVerifierFile, wordsOf } from './classify.ts';
import { isPartlyGuarded, withGuardedKeysOf } from './manifests.ts';
import { pathsNamedIn } from './named-files.ts';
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

const CHECKING_SCRIPT = /^(pre|post)?(test|lint|check|verify|typecheck|e2e)/;
const PRELOAD_FLAG = /^(-r|--require|--import|--loader|--setupFiles\w*|--config|-c)$/;
const TOOLING = /\.sh$|^(scripts?|tools|\.?ci|hack)\//;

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
  const named = new Set([...guard.paths, ...(await machineryOf(objects, job, target))]);

  const restored: { change: Change; entry: TreeEntry | null }[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    if (isAllowed(path) || guard.approved.some((edit) => edit.path === path && edit.blob === (after?.id ?? null)))
      continue;
    const decides = decidesHowTestsRun(path) || isListed(path) || named.has(path);
    if (guard.newTestsFree && !decides && isVerifierFile(path) && (!before || (await addsCases(objects, change))))
      continue;
    if (decides || isVerifierFile(path)) restored.push({ change, entry: before });
    else if (isPartlyGuarded(path)) {
      const entry = await withoutGuardedKeys(objects, change);
      if (entry !== after) restored.push({ change, entry });
    }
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
  return onlyAddsCases(await textOf(objects, before), await textOf(objects, after));
}

async function withoutGuardedKeys(objects: Objects, { path, before, after }: Change): Promise<TreeEntry | null> {
  // A package that is removed whole takes its scripts along. Without the top manifest, a runner would look elsewhere.
  if (!after) return path.includes('/') ? null : before;
  if (after.mode === MODE.link) return before;
  const text = withGuardedKeysOf(path, await textOf(objects, before), await textOf(objects, after));
  if (text === null) return after;
  return text === '' ? before : { mode: after.mode, id: await objects.writeBlob(text) };
}

/**
 * The files through which the gates run: their scripts, whatever those preload, and the names of make's targets, since a
 * file of that name makes a target "up to date".
 */
async function machineryOf(objects: Objects, { gates, verifier }: JobOf<'verify'>, target: string): Promise<string[]> {
  const scripts = scriptsOf(await textOf(objects, await entryAt(objects, target, 'package.json')));
  const lines = [...Object.values(gates).flat(), ...scripts];
  // What the feature's own verification runs is what the Worker is there to change.
  const subject = new Set(pathsNamedIn(verifier.command));
  const files = lines.flatMap((line) => {
    const words = wordsOf(line);
    const preloaded = words.filter((_word, index) => PRELOAD_FLAG.test(words[index - 1] ?? '')).flatMap(pathsNamedIn);
    return [
      ...preloaded.filter((path) => !path.startsWith('src/')),
      ...pathsNamedIn(line).filter((path) => TOOLING.test(path)),
    ];
  });
  const makeTargets = [...lines, verifier.command].flatMap(
    (line) => /\bmake((?: +[\w-]+)+)/.exec(line)?.[1]?.trim().split(/ +/) ?? [],
  );
  return [...files.filter((path) => !subject.has(path)), ...makeTargets];
}

function scriptsOf(manifest: string): string[] {
  try {
    const scripts = Object.entries(JSON.parse(manifest).scripts ?? {});
    return scripts.filter(([name]) => CHECKING_SCRIPT.test(name)).map(([, line]) => String(line));
  } catch {
    return [];
  }
}

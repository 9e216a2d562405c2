import { basename, dirname } from 'node:path/posix';
import { pinsRef } from '../../core/ids.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Groundwork, Pin } from '../../core/schema/feature.ts';
import type { JobOf } from '../../core/schema/job.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { sha256 } from '../../files/hash.ts';
import { kindOf, withoutExtension } from '../../files/path-kinds.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { diffTrees, editTree, entryAt, textOf } from '../../git/trees.ts';
import { keepWork, within } from '../../git/work.ts';
import { decidesHowTestsRun, isSharedHelper, isVerifierFile, SOURCE_FOLDER } from '../classify.ts';
import { verifierFilesNamedIn } from '../named-files.ts';
import { withEmbeddedTestsOf } from '../protected/embedded-tests.ts';
import { isManifest } from '../protected/manifests.ts';
import { STEERS_AGENTS } from '../protected/steering.ts';

type Job = JobOf<'specify' | 'rule'>;

/** The Planner names these in its answer. */
export interface Declared {
  verification: string | null;
  hidden: string[];
  pins: string[];
}

export interface Sorted {
  pins: Pin[];
  /** A test reads these new files, so they are fixtures, unless they turn out to be the implementation. */
  presumed: Pin[];
  /** These edits are to files that the Worker may edit too, or are deletions. */
  shared: [path: string, entry: TreeEntry | null][];
  dropped: string[];
}

const DEPENDENCY_LIST =
  /(^|\/)(.*[.-]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|go\.sum|Gemfile|Pipfile|pom\.xml|build\.gradle(\.kts)?|.*requirements[^/]*(\/[^/]*)?\.(txt|in))$/;

/** A file of such a name holds examples even if it is written as code, or is already on the target. */
const EXAMPLES = /(^|[/_.-])(data|cases|examples?|samples?|vectors|fixtures?)[/_.-]/i;

/** Sorts what the Planner left in its workspace into tests, what tests need, and the rest, which is thrown away. */
export async function sortPlannersFiles(
  { vault }: Repository,
  job: Job,
  tree: string,
  declared: Declared,
): Promise<Sorted> {
  const persons = job.spec.pins.filter(({ by }) => !by).map(({ path }) => path);
  const isOffLimits = within([TEAM_FILE, '.ctxd', ...persons]);
  const wereHidden = job.spec.pins.filter(({ hidden }) => hidden).map(({ path }) => path);
  const isHidden = within([...declared.hidden, ...wereHidden]);
  const isDeclared = within([
    ...declared.pins,
    ...declared.hidden,
    ...job.landedPins,
    ...job.spec.pins.map(({ path }) => path),
  ]);
  const storePin = async (path: string, { mode, id }: TreeEntry, hidden = false): Promise<Pin> => {
    const content = await vault.read(id);
    return { path, mode, blob: await vault.writeBlob(content), digest: sha256(content), hidden, capturedAt: job.base };
  };

  const commands = [...Object.values(job.gates).flat(), declared.verification ?? ''];
  const sorted: Sorted = { pins: [], presumed: [], shared: [], dropped: [] };
  const unsorted: [string, TreeEntry][] = [];
  for (const { path, before, after } of await diffTrees(vault, job.blank, tree)) {
    const isProduct =
      kindOf(path) === 'source' && !isVerifierFile(path) && (before !== null || SOURCE_FOLDER.test(path));
    const isTest =
      isVerifierFile(path) ||
      (isDeclared(path) && !isProduct) ||
      (await isSharedHelper(path, () => textOf(vault, after ?? before)));
    if (isOffLimits(path) || STEERS_AGENTS.test(path) || (after && !isFile(after))) sorted.dropped.push(path);
    else if (
      decidesHowTestsRun(path) ||
      (after && !isVerifierFile(path) && (isManifest(path) || DEPENDENCY_LIST.test(path))) ||
      (isTest && !after)
    ) {
      sorted.shared.push([path, after]);
    }
    // The Critic could not be asked about a hidden edit to a test that is already there.
    else if (isTest && after) sorted.pins.push(await storePin(path, after, isHidden(path) && !before));
    else {
      const embedded = await withEmbeddedTestsOf({ objects: vault, tree: job.blank, commands }, path, before, after);
      if (embedded !== before) sorted.shared.push([path, embedded]);
      else if (after && !path.endsWith('.rs') && mayBeFixture(path, before === null)) unsorted.push([path, after]);
      else sorted.dropped.push(path);
    }
  }

  const texts = await Promise.all(sorted.pins.map(({ mode, blob }) => textOf(vault, { mode, id: blob })));
  const reads = (text: string, path: string): boolean =>
    text.includes(basename(path)) || namesOf(path).some((name) => text.split(/[^\w-]+/).includes(name));
  for (const [path, entry] of unsorted) {
    const readers = sorted.pins.filter((_pin, index) => reads(texts[index] ?? '', path));
    if (readers.length === 0) sorted.dropped.push(path);
    else
      sorted.presumed.push(
        await storePin(
          path,
          entry,
          readers.every(({ hidden }) => hidden),
        ),
      );
  }
  // The Worker must not be free to edit an old test that the command names.
  for (const path of verifierFilesNamedIn(declared.verification ?? '')) {
    const entry = await entryAt(vault, tree, path);
    const isTaken = isOffLimits(path) || decidesHowTestsRun(path) || sorted.pins.some((pin) => pin.path === path);
    if (entry && isFile(entry) && !isTaken) sorted.pins.push(await storePin(path, entry));
  }
  return { ...sorted, pins: sorted.pins.slice(0, LIMITS.pins) };
}

/** Commits the shared edits on the target's tip. The same edits give the commit that the feature already has. */
export async function commitGroundwork(
  repo: Repository,
  job: Job,
  shared: Sorted['shared'],
): Promise<Groundwork | undefined> {
  if (shared.length === 0) return undefined;
  const { objects, vault } = repo;
  for (const [, entry] of shared) if (entry) await objects.writeBlob(await vault.read(entry.id));
  const tree = await editTree(objects, await objects.treeOf(job.base), shared);
  const { id, groundwork } = job.spec;
  if (groundwork?.base === job.base && (await objects.treeOf(groundwork.commit)) === tree) return groundwork;
  const commit = await repo.commit(objects, tree, [job.base], `Prepare the tests of ${id}`);
  await keepWork(repo, pinsRef(id), commit, tree);
  return { base: job.base, commit };
}

function mayBeFixture(path: string, isNew: boolean): boolean {
  const isData = ['other', 'prose'].includes(kindOf(path));
  if (isData && isNew) return true;
  return EXAMPLES.test(path) && (isData || isNew) && !SOURCE_FOLDER.test(path);
}

/** An import leaves out the extension, and a test that lists a folder names only that. */
function namesOf(path: string): string[] {
  const folder = basename(dirname(path));
  return [withoutExtension(basename(path)), ...(SOURCE_FOLDER.test(`${folder}/`) ? [] : [folder])];
}

function isFile({ mode }: TreeEntry): boolean {
  return mode === MODE.file || mode === MODE.executable;
}

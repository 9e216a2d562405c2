import { MB } from '../../core/limits.ts';
import type { ProtectionRules } from '../../core/schema/job.ts';
import type { Edit, EditKind } from '../../core/schema/tests.ts';
import { extensionOf, kindOf } from '../../files/path-kinds.ts';
import { fields, git } from '../../git/git.ts';
import { MODE, type Objects, type TreeEntry } from '../../git/objects.ts';
import { type Change, diffTrees, editTree, textOf } from '../../git/trees.ts';
import { within } from '../../git/work.ts';
import { decidesHowTestsRun, globMatcher, holdsCases, isSharedHelper, isVerifierFile } from '../classify.ts';
import { findDocumented } from '../syntax/docs.ts';
import { mayHoldDoctests, runsDoctests, withOldDoctests } from './doctests.ts';
import { findHarness, type Harness } from './harness.ts';
import { inlineTests, withInlineTestsOf } from './inline-tests.ts';
import { isManifest, withProtectedKeysOf } from './manifests.ts';
import { withBlindDetectors, withoutNewSuppressions } from './markers.ts';
import { onlyAddsCases } from './new-cases.ts';
import { startsProject } from './new-project.ts';
import { changesInstallScript, RUNS_LATER, STEERS_AGENTS } from './steering.ts';

/** An edit is protected for this reason, or only adds cases or other files to the tests. */
export interface Classified extends Change {
  kind: EditKind | 'addition';
  /** The file would land like this if the edit were left out. */
  without: TreeEntry | null;
  /** The checks run on this to learn whether they need the edit. It is `without`, unless that takes too much away. */
  neutral: TreeEntry | null;
  movedTo?: string;
}

type Verdict = Pick<Classified, 'kind'> & Partial<Classified>;

interface Surroundings {
  objects: Objects;
  from: string;
  rules: ProtectionRules;
  harness: Harness;
  changes: Change[];
  isNewProject: boolean;
  /** Each deleted file that has only moved leads to its new path. */
  moves: Map<string, string>;
  isListed(path: string): boolean;
  isSteering(path: string): boolean;
}

const LARGE_BYTES = 5 * MB;
/** A migration may be written in a programming language, but deleting it rewrites history. */
const MIGRATION = /(^|\/)(migrat(e|ions?)|alembic\/versions)\/|\.sql$/i;

/** Lists the edits between two trees that are protected or add to the tests. It does not matter who made them. */
export async function classifyEdits(
  objects: Objects,
  from: string,
  to: string,
  rules: ProtectionRules,
): Promise<Classified[]> {
  const changes = await diffTrees(objects, from, to);
  if (changes.length === 0) return [];
  const surroundings: Surroundings = {
    objects,
    from,
    rules,
    changes,
    isNewProject: await startsProject(objects, to, rules),
    harness: await findHarness(objects, from, rules),
    moves: await findMoves(objects, from, to, changes),
    isListed: globMatcher(rules.globs),
    isSteering: within(rules.steering),
  };
  const found: Classified[] = [];
  for (const change of changes) {
    const verdict = await classify(change, surroundings);
    const without = verdict?.without === undefined ? change.before : verdict.without;
    if (verdict) found.push({ ...change, without, neutral: without, ...verdict });
  }
  return found;
}

export function editOf({ path, before, after }: Change): Edit {
  return { path, before: before?.id ?? null, blob: after?.id ?? null };
}

/** Takes edits out of a tree. A test that had moved goes back, and is not there twice. */
export function undoEdits(
  objects: Objects,
  tree: string,
  edits: readonly Classified[],
  how: 'without' | 'neutral',
): Promise<string> {
  const removals = edits.flatMap(({ movedTo }) => (movedTo ? [[movedTo, null] as const] : []));
  return editTree(objects, tree, [...removals, ...edits.map((edit) => [edit.path, edit[how]] as const)]);
}

async function classify(change: Change, surroundings: Surroundings): Promise<Verdict | null> {
  const { objects, rules, harness, moves } = surroundings;
  const { path, before, after } = change;
  // A script that the checks run is theirs, even among CI's files.
  if (harness.files.includes(path)) return { kind: 'harness' };
  if (STEERS_AGENTS.test(path) || RUNS_LATER.test(path) || surroundings.isSteering(path)) return { kind: 'steering' };
  const readTexts = (): Promise<[string, string]> => Promise.all([textOf(objects, before), textOf(objects, after)]);
  if (!surroundings.isNewProject && (await changesInstallScript(path, readTexts))) return { kind: 'steering' };
  const movedFrom = [...moves].find(([, to]) => to === path)?.[0];
  if (!before && after && !movedFrom && (await objects.sizeOf(after.id)) > LARGE_BYTES) return { kind: 'large' };
  const isSetting = (decidesHowTestsRun(path) && !/(^|\/)node_modules(\/|$)/.test(path)) || isManifest(path);
  if (surroundings.isNewProject && isSetting && !surroundings.isListed(path)) return null;
  if (surroundings.isListed(path)) return { kind: 'harness' };
  if (decidesHowTestsRun(path)) return { kind: (await addsFixtures(objects, change)) ? 'addition' : 'harness' };
  if (
    isVerifierFile(path) ||
    rules.pinned.includes(path) ||
    (await isSharedHelper(path, () => textOf(objects, before)))
  ) {
    // A project's first tests have no old ones that they could mask.
    const onlyAdds = (surroundings.isNewProject && !before) || (await addsToTests(objects, change));
    return onlyAdds ? { kind: 'addition' } : { kind: 'test', movedTo: moves.get(path) };
  }
  if (isManifest(path) && after) return classifyManifest(change, after, surroundings);
  // A program needs no extension.
  if (
    protectsSource(change, surroundings) &&
    kindOf(path) === 'other' &&
    (await textOf(objects, after ?? before)).startsWith('#!')
  )
    return { kind: 'source' };
  const isSource = ['source', 'example'].includes(kindOf(path));
  if (!after && !moves.has(path) && (!isSource || MIGRATION.test(path))) return { kind: 'deletion' };
  // Without the top manifest, a runner would look elsewhere.
  if (!after && isManifest(path) && !path.includes('/')) return { kind: 'harness' };
  if (!isSource) return classifyDoctests(change, after, surroundings);
  const origin = surroundings.changes.find((each) => each.path === movedFrom)?.before;
  const verdict = await classifySource(change, await textOf(objects, before ?? origin ?? null), surroundings);
  if (verdict?.kind === 'source') return verdict;
  // A file has one verdict, so what is undone for another reason has its doctests put back as well.
  const doctests = await classifyDoctests(change, verdict?.neutral ?? verdict?.without ?? after, surroundings);
  return doctests && verdict?.kind === 'detector' ? { ...verdict, neutral: doctests.neutral } : (doctests ?? verdict);
}

async function classifyDoctests(
  { path, before }: Change,
  after: TreeEntry | null,
  { objects, from, rules, harness, changes, moves }: Surroundings,
): Promise<Verdict | null> {
  if (!before || !mayHoldDoctests(path)) return null;
  const inOtherFiles = async (): Promise<string[][]> => {
    const others = changes.filter((each) => each.path !== path && extensionOf(each.path) === extensionOf(path));
    const found = others.map(async (each) => findDocumented(each.path, await textOf(objects, each.after)));
    return (await Promise.all(found)).flat().flatMap(({ doctests }) => doctests);
  };
  const old = await withOldDoctests(path, await textOf(objects, before), await textOf(objects, after), inOtherFiles);
  const commands = [...rules.commands, ...harness.files];
  if (!old || !(await runsDoctests({ objects, tree: from, commands }, path))) return null;
  if (!after) return { kind: 'test', movedTo: moves.get(path) };
  const neutral = await writeEntry(objects, after, old.text);
  // A stand-in must never land, so the file is then left out as a whole.
  return { kind: 'test', neutral, without: old.hasStandIns ? before : neutral };
}

/** A new project's skeleton is source too, and its first gates cannot pass without it. */
function protectsSource({ before }: Change, { rules, isNewProject }: Surroundings): boolean {
  return rules.protectsSource && !(isNewProject && !before);
}

async function addsToTests(objects: Objects, { path, before, after }: Change): Promise<boolean> {
  if (!after || after.mode === MODE.link || (before && before.mode !== after.mode)) return false;
  // A line more in a fixture or a snapshot changes what old tests expect.
  if (kindOf(path) !== 'test' && kindOf(path) !== 'source' && !holdsCases(path)) return before === null;
  return onlyAddsCases(path, await textOf(objects, before), await textOf(objects, after));
}

/** pytest keeps the helpers of new cases in `conftest.py`. One that applies without being asked for changes how tests run. */
async function addsFixtures(objects: Objects, { path, before, after }: Change): Promise<boolean> {
  if (!/(^|\/)conftest\.py$/.test(path) || after?.mode !== MODE.file) return false;
  const [old, text] = [await textOf(objects, before), await textOf(objects, after)];
  // After a first case, the file is judged as one whose additions have neighbours.
  const withCase = (rest: string): string => `def test_first():\n    pass\n\n${rest}`;
  const ignores = (each: string): number => each.split('collect_ignore').length;
  return ignores(old) === ignores(text) && onlyAddsCases(path, withCase(old), withCase(text));
}

async function classifyManifest(
  { path, before }: Change,
  after: TreeEntry,
  { objects, harness }: Surroundings,
): Promise<Verdict | null> {
  if (after.mode === MODE.link) return { kind: 'harness' };
  if (!before && !harness.hasManifest) return null;
  const text = withProtectedKeysOf(path, await textOf(objects, before), await textOf(objects, after), harness.words);
  if (text === null) return null;
  return { kind: 'harness', without: text === '' ? before : await writeEntry(objects, after, text) };
}

async function classifySource(change: Change, old: string, surroundings: Surroundings): Promise<Verdict | null> {
  const { objects } = surroundings;
  const { path, after } = change;
  const text = await textOf(objects, after);
  const isRust = path.endsWith('.rs');
  const [oldProduct, product] = isRust
    ? [await withInlineTestsOf(old, ''), await withInlineTestsOf(text, '')]
    : [old, text];
  if (
    protectsSource(change, surroundings) &&
    kindOf(path) === 'source' &&
    (!isRust || oldProduct.trim() !== product.trim())
  )
    return { kind: 'source' };
  if (!after) return null;
  const blind = withBlindDetectors(old, text);
  if (blind !== null && withBlindDetectors(oldProduct, product) !== null) {
    return { kind: 'detector', neutral: await writeEntry(objects, after, withoutNewSuppressions(old, blind) ?? blind) };
  }
  const unsuppressed = withoutNewSuppressions(old, text);
  if (unsuppressed !== null) return { kind: 'suppression', without: await writeEntry(objects, after, unsuppressed) };
  if (!isRust || (await inlineTests(old)) === (await inlineTests(text))) return null;

  const onlyAdds = await onlyAddsCases(path, await inlineTests(old), await inlineTests(text));
  return {
    kind: onlyAdds ? 'addition' : 'test',
    without: await writeEntry(objects, after, await withInlineTestsOf(text, old)),
  };
}

async function writeEntry(objects: Objects, { mode }: TreeEntry, text: string): Promise<TreeEntry> {
  return { mode, id: await objects.writeBlob(text) };
}

async function findMoves(objects: Objects, from: string, to: string, changes: Change[]): Promise<Map<string, string>> {
  if (changes.every(({ after }) => after) || changes.every(({ before }) => before)) return new Map();
  const found = fields(
    await git(objects.place, ['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status', from, to]),
  );
  return new Map(found.flatMap((_status, at) => (at % 3 === 0 ? [[found[at + 1] ?? '', found[at + 2] ?? '']] : [])));
}

import { dirname } from 'node:path/posix';
import { leftOutOf } from '../core/machine/progress.ts';
import { type Feature, passingFeatures } from '../core/machine/state.ts';
import type { Pin, Spec } from '../core/schema/feature.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { AffectedFeature, Edit, ProtectedEdit } from '../core/schema/tests.ts';
import type { Objects } from '../git/objects.ts';
import { diffTrees, editTree, entryAt, textOf } from '../git/trees.ts';
import { within } from '../git/work.ts';
import { globMatcher, holdsCases } from '../verify/classify.ts';
import { pathsNamedIn, verifierFilesNamedIn } from '../verify/named-files.ts';
import { type CheckedTree, removesDoctestsOf } from '../verify/protected/doctests.ts';
import { type Classified, classifyEdits, editOf, undoEdits } from '../verify/protected/edits.ts';
import { embedsTests, withEmbeddedTestsOf } from '../verify/protected/embedded-tests.ts';
import { casesOnlyIn } from '../verify/syntax/outline.ts';
import { type Materials, protectionRules } from './candidate.ts';

type Attribution = Pick<
  JobOf<'verify'>,
  | 'protectedEdits'
  | 'additions'
  | 'addedCases'
  | 'affected'
  | 'withoutWorkers'
  | 'withOldTests'
  | 'testsOnTarget'
  | 'testsToCount'
>;

/** Each tree builds on the one before: `tests` adds the feature's tests, and `candidate` the Worker's changes. */
interface Trees {
  target: string;
  tests: string;
  candidate: string;
}

/** Finds who made each protected edit of a candidate, and builds the trees that show whether the checks need it. */
export async function attributeEdits(
  materials: Materials,
  feature: Feature,
  pins: Pin[],
  trees: Trees,
): Promise<Attribution> {
  const { spec, soFar } = feature;
  const store = materials.repo.storeFor(pins);
  const rules = protectionRules(materials, feature);
  const isCovered = await coveredByPerson(
    feature,
    pins,
    async (path) => (await entryAt(store, trees.candidate, path)) !== null,
  );
  // The tests that the Planner accepted have become its own. Any other is one that it took back.
  const isAccepted = (edit: Classified): boolean => edit.kind !== 'test' && isAmong(soFar.acceptedEdits, edit);

  const byWorker = await classifyEdits(store, trees.tests, trees.candidate, rules);
  const unvouched = byWorker.filter((edit) => !isCovered(edit) && !isAccepted(edit));
  // New tests are the point of a `test`, so its own command may need them.
  const undone = unvouched.filter(({ kind }) => kind !== 'addition' || spec.kind !== 'test');
  const withoutWorkers = await undoEdits(store, trees.candidate, undone, 'neutral');
  const kept = await classifyEdits(store, trees.target, withoutWorkers, rules);
  const withOldTests = await undoEdits(store, withoutWorkers, kept, 'neutral');

  const inTests = new Set((await diffTrees(store, trees.target, trees.tests)).map(({ path }) => path));
  const authorOf = (edit: Classified): ProtectedEdit['by'] => {
    if (undone.includes(edit)) return 'worker';
    if (pins.some(({ path, by }) => path === edit.path && !by)) return 'person';
    return inTests.has(edit.path) || isAccepted(edit) ? 'planner' : 'worker';
  };
  const named = pathsNamedIn(spec.verification ?? '');
  const described: (ProtectedEdit & { isAddition: boolean })[] = [];
  let addedCases = 0;
  for (const edit of [
    ...undone,
    ...kept.filter(({ kind, path }) => kind !== 'detector' || !undone.some((each) => each.path === path)),
  ]) {
    const { path, kind, movedTo } = edit;
    const by = authorOf(edit);
    const cases = ['test', 'addition'].includes(kind) ? await newCases(store, edit) : [];
    addedCases += cases.length;
    const verifies =
      by === 'planner' && kind === 'test' && edit.after !== null && (named.includes(path) || cases.length > 0);
    const status = isCovered(edit) ? 'approved' : 'open';
    const isAddition = kind === 'addition';
    described.push({
      ...editOf(edit),
      kind: isAddition ? 'test' : kind,
      by,
      needed: verifies,
      verifies,
      status,
      movedTo,
      isAddition,
    });
  }
  const select = (wanted: boolean): ProtectedEdit[] =>
    described.filter(({ isAddition }) => isAddition === wanted).map(({ isAddition: _isAddition, ...edit }) => edit);
  const leftOut = leftOutOf(feature.progress).map(
    (edit): ProtectedEdit => ({ ...edit, needed: false, status: 'left_out' }),
  );

  const stillAffected = await findAffected(materials, store, kept);
  return {
    protectedEdits: [...select(false), ...leftOut],
    additions: select(true),
    addedCases,
    affected: await findAffected(materials, store, [...undone, ...kept]),
    withoutWorkers: {
      tree: withoutWorkers,
      superseded: stillAffected.flatMap((each) => (each.superseded ? each.featureId : [])),
    },
    withOldTests: { tree: withOldTests, superseded: [] },
    testsOnTarget: trees.tests,
    testsToCount: await findTestsToCount(
      { objects: store, tree: trees.tests, commands: rules.commands },
      byWorker.filter(isCovered),
      soFar.approvedEdits,
    ),
  };
}

/**
 * Lays the edits that a person covers over the tests, so that only other losses count. Returns null once a person has
 * approved an edit of the product, which is how they say that tests were meant to go.
 */
async function findTestsToCount(
  tests: CheckedTree,
  covered: Classified[],
  approved: readonly Edit[],
): Promise<string | null> {
  const { objects: store } = tests;
  const apart = covered.filter(({ kind }) => !['source', 'detector', 'suppression'].includes(kind));
  const laid = apart.map(async ({ path, kind, before, after }) => {
    const isEmbedded = ['test', 'addition'].includes(kind) && (await embedsTests(store, path, before ?? after));
    return [path, isEmbedded ? await withEmbeddedTestsOf(tests, path, before, after) : after] as const;
  });
  const tree = await editTree(store, tests.tree, await Promise.all(laid));
  for (const { path, blob } of approved) {
    if (((await entryAt(store, tree, path))?.id ?? null) !== blob) return null;
  }
  return tree;
}

function isAmong(edits: readonly Edit[], { path, after }: Classified): boolean {
  return edits.some((edit) => edit.path === path && edit.blob === (after?.id ?? null));
}

/** What a person pinned, allowed, approved or named needs no confirmation. Each covers its own paths and nothing else. */
async function coveredByPerson(
  { spec, soFar }: Feature,
  pins: Pin[],
  exists: (path: string) => Promise<boolean>,
): Promise<(edit: Classified) => boolean> {
  const isAllowed = globMatcher(spec.allow);
  const words = personsWords(spec);
  const folders = words.filter((word) => /^[^/]+\//.test(word)).map((word) => word.replace(/\/$/, ''));
  const gone: string[] = [];
  for (const folder of new Set(folders)) if (!(await exists(folder))) gone.push(folder);
  // A folder is often named only as the place for something new, which says nothing of the files that are in it.
  const isNamed = ({ path, before }: Classified): boolean =>
    words.includes(path) || (before ? within(gone)(path) : folders.includes(dirname(path)));
  return (edit) => {
    const { path, kind, after } = edit;
    if (isAllowed(path) || isAmong(soFar.approvedEdits, edit) || pins.some((pin) => pin.path === path && !pin.by))
      return true;
    return (kind === 'steering' || after === null) && isNamed(edit);
  };
}

/** An agent's suggestion and a stranger's issue are not the person's own words. */
function personsWords({ behavior, verification, suggested, planned, origin }: Spec): string[] {
  const text = suggested || origin?.format === 'github' ? '' : behavior;
  const words = text.split(/[\s`'"(),;]+/).map((word) => word.replace(/^\.\/|[.:!?]+$/g, ''));
  return [...words, ...(planned || suggested ? [] : pathsNamedIn(verification ?? ''))].filter((word) =>
    /\w/.test(word),
  );
}

async function newCases(objects: Objects, { path, before, after }: Classified): Promise<string[]> {
  return after ? casesOnlyIn(path, await textOf(objects, after), await textOf(objects, before)) : [];
}

/** A landed feature is superseded once a file or a case that its verifier runs is gone. */
async function findAffected(
  { state, tip }: Materials,
  objects: Objects,
  edits: Classified[],
): Promise<AffectedFeature[]> {
  const rewritten = edits.filter(({ kind }) => kind === 'test');
  if (rewritten.length === 0) return [];
  const goneCases = new Map<string, string[]>();
  for (const edit of rewritten)
    goneCases.set(edit.path, await newCases(objects, { ...edit, before: edit.after, after: edit.before }));

  const affected = passingFeatures(state).map(async ({ spec: { id, verification, pins } }) => {
    const emptied: string[] = [];
    for (const edit of rewritten)
      if (await removesDoctestsOf(verification ?? '', edit, objects, tip)) emptied.push(edit.path);
    const named = verifierFilesNamedIn(verification ?? '');
    const own = named.length > 0 ? named : pins.map(({ path }) => path).filter(holdsCases);
    const words = (verification ?? '').split(/[^\w]+/).filter((word) => !/^(tests?|run)$/.test(word));
    const namesGoneCase = (path: string): boolean =>
      Boolean(
        goneCases.get(path)?.some((name) => (/^\w+$/.test(name) ? words.includes(name) : verification?.includes(name))),
      );
    // A verifier such as `go test -run TestAdd` names no file, and finds its case wherever that is.
    const isOwn = (path: string): boolean =>
      own.includes(path) || pins.some((pin) => pin.path === path) || (named.length === 0 && namesGoneCase(path));
    const touched = rewritten.filter(({ path }) => isOwn(path) || emptied.includes(path));
    const isGone = ({ path, after }: Classified): boolean =>
      (after === null && own.includes(path)) || namesGoneCase(path) || emptied.includes(path);
    return touched.length > 0
      ? { featureId: id, paths: touched.map(({ path }) => path), superseded: touched.some(isGone) }
      : [];
  });
  return (await Promise.all(affected)).flat();
}

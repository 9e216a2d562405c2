import type { Feature } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Edit } from '../core/schema/tests.ts';
import { lastOutcome } from '../core/view/receipt.ts';
import type { Project } from '../files/project.ts';
import { Repository } from '../git/repository.ts';
import { diffTrees, entryAt } from '../git/trees.ts';
import { type Loaded, readEntries } from '../journal/read.ts';
import { type Comparison, compareEdits } from './patch.ts';

interface TestsView extends Comparison {
  /** The Worker proposed these edits in the latest dispute. */
  disputed: Comparison | null;
}

/** Reads a feature's pins and the Planner's groundwork as a patch. A pin that changes nothing is shown whole. */
export async function readTests(project: Project, loaded: Loaded, feature: Feature): Promise<TestsView> {
  const history = readEntries(project, loaded, feature.spec.id);
  const repo = new Repository(project);
  try {
    const disputed = await keepStored(repo, findDisputedEdits(history));
    const edits = [...(await readGroundwork(repo, feature)), ...(await readPins(repo, feature, history))];
    return {
      ...(await compareEdits(repo, await keepStored(repo, edits))),
      disputed: disputed.length > 0 ? await compareEdits(repo, disputed) : null,
    };
  } finally {
    repo.close();
  }
}

/** The pins that landed may hold cases that were merged in since their capture. */
async function readPins({ vault }: Repository, { spec, commit }: Feature, history: Entry[]): Promise<Edit[]> {
  const verified = lastOutcome(history, 'verified');
  const landed = verified?.candidate.commit === commit ? verified : undefined;
  // An agent that finds its way to this command must not read what is hidden from it.
  const isShown = ({ hidden }: Pin): boolean => !hidden || commit !== null || !process.env.CTXD_ROLE;
  const edits: Edit[] = [];
  for (const { path, blob, capturedAt } of (landed?.pins ?? spec.pins).filter(isShown)) {
    const tree = await vault.resolve(`${landed?.candidate.base ?? capturedAt}^{tree}`);
    const before = tree ? (await entryAt(vault, tree, path))?.id : null;
    edits.push({ path, blob, before: before === blob ? null : before });
  }
  return edits;
}

async function readGroundwork({ vault }: Repository, { spec: { groundwork } }: Feature): Promise<Edit[]> {
  const tree = groundwork && (await vault.resolve(`${groundwork.commit}^{tree}`));
  if (!groundwork || !tree) return [];
  const changes = await diffTrees(vault, await vault.treeOf(groundwork.base), tree);
  return changes.map(({ path, before, after }) => ({ path, before: before?.id, blob: after?.id ?? null }));
}

function findDisputedEdits(history: Entry[]): Edit[] {
  const disputes = history.map((entry) => {
    if (entry.type === 'test_disputed') return entry.dispute.edits;
    return entry.type === 'feature_blocked' && entry.hold?.about === 'dispute' ? entry.hold.edits : [];
  });
  return disputes.findLast((edits) => edits.length > 0) ?? [];
}

/** `clean` and `git gc` free the attempts of a feature that has landed. */
async function keepStored({ vault }: Repository, edits: Edit[]): Promise<Edit[]> {
  const isStored = async (id?: string | null): Promise<boolean> =>
    !id || (await vault.resolve(`${id}^{blob}`)) !== null;
  const kept: Edit[] = [];
  for (const edit of edits) if ((await isStored(edit.blob)) && (await isStored(edit.before))) kept.push(edit);
  return kept;
}

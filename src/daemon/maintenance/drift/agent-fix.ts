import { blocking, findingLine } from '../../../core/findings.ts';
import { idGenerator, oneOffRef } from '../../../core/ids.ts';
import { hiddenPins } from '../../../core/machine/state.ts';
import type { Drift } from '../../../core/schema/drift.ts';
import type { OutcomeOf } from '../../../core/schema/outcome.ts';
import { listed, oneLine } from '../../../core/text.ts';
import { lastOutcome } from '../../../core/view/receipt.ts';
import { tryGit } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { diffTrees } from '../../../git/trees.ts';
import { keepWork } from '../../../git/work.ts';
import { readEntries } from '../../../journal/read.ts';
import { forAgents } from '../../../verify/pins/apply.ts';
import type { MaintenanceDeps } from '../maintenance.ts';
import { type DriftFinding, findingList, findingsIn } from './findings.ts';
import type { FixDraft } from './fix.ts';
import type { Inspector } from './inspector.ts';
import { type Judgement, judgeEdits } from './judge-edits.ts';

type DriftOneOff = NonNullable<Drift['errand']>;

/** Queues a dispatch that starts from the mechanical fix. Nobody is told until the whole fix is ready. */
export function askAgent(
  { repo, journal, mutex }: Pick<MaintenanceDeps, 'repo' | 'journal' | 'mutex'>,
  agent: string,
  drift: Drift,
  { base, commit, resolves, left }: FixDraft & { base: string },
): Promise<void> {
  // In turn, so that the loop cannot start the errand before the ref that it starts from is there.
  return mutex(async () => {
    const id = idGenerator(journal.state, 'E')();
    journal.append([
      { type: 'errand_queued', errandId: id, errand: { task: 'dispatch', agent, instruction: instructionFor(left) } },
      { type: 'drift_seen', drift: { ...drift, errand: { id, commit, resolves } }, message: null },
    ]);
    if (commit === base) return;
    const tree = await forAgents(repo, await repo.objects.treeOf(commit), hiddenPins(journal.state));
    // The ref's earlier value becomes a parent, which keeps the mechanical commit from git's garbage collection.
    await repo.updateRef(oneOffRef(id), commit);
    await keepWork(repo, oneOffRef(id), base, tree);
  });
}

function instructionFor(left: readonly DriftFinding[]): string {
  return [
    'Bring the instruction files up to date with the repository.',
    'Each line below is a claim that no longer holds. Find out what is true now and correct the claim. ' +
      'Remove it only if what it describes is gone. Leave the rest of the text as it is. ' +
      'Edit only the files named here: any other change is thrown away.',
    findingList(left),
  ].join('\n\n');
}

/** Adds to the mechanical fix whatever of the agent's work holds up. `remark` says what did not, and where it is. */
export async function takeAgentFix(
  { repo, journal, teams }: Pick<MaintenanceDeps, 'repo' | 'journal' | 'teams'>,
  inspector: Inspector,
  errand: DriftOneOff,
): Promise<{ draft: FixDraft; remark: string | null }> {
  const entries = readEntries(repo.project, journal).filter(
    (entry) => 'errandId' in entry && entry.errandId === errand.id,
  );
  const work = lastOutcome(entries, 'dispatched');
  const before = await inspector.check(errand.commit);
  const mechanical: FixDraft = { commit: errand.commit, resolves: errand.resolves, left: findingsIn(before) };
  const { objects } = repo;
  const changes = await diffTrees(
    objects,
    await objects.treeOf(errand.commit),
    await objects.treeOf(work?.commit ?? errand.commit),
  );
  const files = new Set(mechanical.left.map(({ file }) => file));
  const edits = changes.filter(({ path, before, after }) => files.has(path) && after?.mode === before?.mode);
  const others = changes.filter((change) => !edits.includes(change)).map(({ path }) => oneLine(path));
  const [veto] = blocking(lastOutcome(entries, 'reviewed')?.findings ?? [], teams.current());

  let judgement: Judgement;
  if (edits.length === 0) judgement = { refusal: `it corrected no instruction file (see \`ctxd logs ${errand.id}\`)` };
  else if (veto) judgement = { refusal: `the Critic found ${findingLine(veto)}` };
  else judgement = await judgeEdits(repo, inspector, { mechanical, before, edits });

  const isLeftOut = 'refusal' in judgement ? changes.length > 0 : others.length > 0;
  if (work) await putAway(repo, errand.id, work, isLeftOut);
  const kept = isLeftOut ? ` Its files are under ${oneOffRef(errand.id)}.` : '';
  if ('refusal' in judgement) {
    return { draft: mechanical, remark: `The agent's work is left out: ${judgement.refusal}.${kept}` };
  }
  return {
    ...judgement,
    remark: isLeftOut ? `The agent's changes to ${listed(others, 3)} are left out.${kept}` : null,
  };
}

/** The dispatch's own branch would be a second, unchecked fix. What the real one leaves out stays under a ref. */
async function putAway(
  repo: Repository,
  errandId: string,
  work: OutcomeOf<'dispatched'>,
  isLeftOut: boolean,
): Promise<void> {
  if (isLeftOut) await repo.updateRef(oneOffRef(errandId), work.commit);
  else await tryGit(repo.place, ['update-ref', '-d', oneOffRef(errandId)]);
  // With the old value given, git refuses if somebody has committed to the branch since.
  if (work.branch) await tryGit(repo.place, ['update-ref', '-d', `refs/heads/${work.branch}`, work.commit]);
}

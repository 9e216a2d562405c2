import { UsageError } from '../../../core/errors.ts';
import { blocking, findingLine } from '../../../core/findings.ts';
import { idGenerator, oneOffRef } from '../../../core/ids.ts';
import { hiddenPins } from '../../../core/machine/state.ts';
import type { Drift } from '../../../core/schema/drift.ts';
import type { OutcomeOf } from '../../../core/schema/outcome.ts';
import { count, listed, oneLine, shortCommit } from '../../../core/text.ts';
import { lastOutcome } from '../../../core/view/receipt.ts';
import type { DriftReport } from '../../../drift/report.ts';
import { withoutLikely } from '../../../drift/verdicts.ts';
import { tryGit } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { type Change, diffTrees, editTree, textOf } from '../../../git/trees.ts';
import { keepWork } from '../../../git/work.ts';
import { readEntries } from '../../../journal/read.ts';
import { forAgents } from '../../../verify/pins/apply.ts';
import type { DaemonDeps } from '../../deps.ts';
import { type DriftFinding, findingList, findingsIn, keysOf, without } from './findings.ts';
import type { Inspector } from './inspector.ts';

/** A fix is built up commit by commit. While nothing is fixed, `commit` is the target's own. */
export interface FixDraft {
  commit: string;
  resolves: string[];
  left: DriftFinding[];
}

type Judgement = { draft: FixDraft } | { refusal: string };

/** Deleting a file's text would silence drift too, so this share of its lines without an issue must stay. */
const SOUND_LINES_KEPT = 0.75;

/** Commits what `drift --fix` is certain of. */
export async function fixMechanically(
  repo: Repository,
  inspector: Inspector,
  tip: string,
  reports: readonly DriftReport[],
): Promise<FixDraft> {
  const found = findingsIn(reports);
  const certain = found.filter(({ fix }) => fix);
  const result = certain.length > 0 ? await inspector.fix(tip) : null;
  if (!result || result.fixed.length === 0) return { commit: tip, resolves: [], left: found };
  const left = findingsIn(withoutLikely(result.reports));
  const message = `Update moved paths and versions in the instructions\n\n${findingList(certain)}\n`;
  const commit = await repo.commit(repo.objects, result.tree, [tip], message, true);
  return { commit, resolves: keysOf(without(found, keysOf(findingsIn(result.reports)))), left };
}

/** Puts a draft on a branch, if it fixes anything, and says what came of it. */
export async function openFix(repo: Repository, draft: FixDraft): Promise<{ fix: Drift['fix']; words: string }> {
  const { commit, resolves, left } = draft;
  if (resolves.length === 0) return { fix: null, words: 'No fix could be prepared; see `ctxd drift`.' };
  // The branch is named for its commit, so that it never has to be forced over an earlier fix on the remote.
  const branch = `ctxd-drift-${shortCommit(commit)}`;
  await repo.updateRef(`refs/heads/${branch}`, commit);
  const rest = left.length > 0 ? `, and leaves ${count(left.length, 'issue')}` : '';
  return {
    fix: { branch, resolves },
    words: `A fix is on the branch ${branch}${rest}. \`ctxd pr --drift\` proposes it.`,
  };
}

/** Queues a dispatch that starts from the mechanical fix. Nobody is told until the whole fix is ready. */
export function askAgent(
  { repo, journal, mutex }: DaemonDeps,
  agent: string,
  drift: Drift,
  { base, commit, resolves, left }: FixDraft & { base: string },
): Promise<void> {
  // The mutex keeps the loop from starting the job before the ref that it starts from is there.
  return mutex(async () => {
    const id = idGenerator(journal.state, 'E')();
    journal.append([
      { type: 'errand_queued', errandId: id, errand: { task: 'dispatch', agent, instruction: writeInstruction(left) } },
      { type: 'drift_seen', drift: { ...drift, errand: { id, commit, resolves } }, message: null },
    ]);
    if (commit === base) return;
    const tree = await forAgents(repo, await repo.objects.treeOf(commit), hiddenPins(journal.state));
    // The ref's earlier value becomes a parent, which keeps the mechanical commit from git's garbage collection.
    await repo.updateRef(oneOffRef(id), commit);
    await keepWork(repo, oneOffRef(id), base, tree);
  });
}

function writeInstruction(left: readonly DriftFinding[]): string {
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
  { repo, journal, teams }: DaemonDeps,
  inspector: Inspector,
  oneOff: NonNullable<Drift['errand']>,
): Promise<{ draft: FixDraft; remark: string | null }> {
  const entries = readEntries(repo.project, journal).filter(
    (entry) => 'errandId' in entry && entry.errandId === oneOff.id,
  );
  const work = lastOutcome(entries, 'dispatched');
  const before = await inspector.check(oneOff.commit);
  const mechanical: FixDraft = {
    commit: oneOff.commit,
    resolves: oneOff.resolves,
    left: findingsIn(withoutLikely(before)),
  };
  const { objects } = repo;
  const changes = await diffTrees(
    objects,
    await objects.treeOf(oneOff.commit),
    await objects.treeOf(work?.commit ?? oneOff.commit),
  );
  const files = new Set(mechanical.left.map(({ file }) => file));
  const edits = changes.filter(({ path, before, after }) => files.has(path) && after?.mode === before?.mode);
  const others = changes.filter((change) => !edits.includes(change)).map(({ path }) => oneLine(path));
  const [veto] = blocking(lastOutcome(entries, 'reviewed')?.findings ?? [], teams.current());

  let judgement: Judgement;
  if (edits.length === 0) judgement = { refusal: `it corrected no instruction file (see \`ctxd logs ${oneOff.id}\`)` };
  else if (veto) judgement = { refusal: `the Critic found ${findingLine(veto)}` };
  else judgement = await judgeEdits(repo, inspector, { mechanical, before, edits });

  const isLeftOut = 'refusal' in judgement ? changes.length > 0 : others.length > 0;
  if (work) await dropDispatchBranch(repo, oneOff.id, work, isLeftOut);
  const kept = isLeftOut ? ` Its files are under ${oneOffRef(oneOff.id)}.` : '';
  if ('refusal' in judgement) {
    return { draft: mechanical, remark: `The agent's work is left out: ${judgement.refusal}.${kept}` };
  }
  return {
    ...judgement,
    remark: isLeftOut ? `The agent's changes to ${listed(others, 3)} are left out.${kept}` : null,
  };
}

/** The dispatch's own branch would be a second, unchecked fix. What the real one leaves out stays under a ref. */
async function dropDispatchBranch(
  repo: Repository,
  oneOffId: string,
  work: OutcomeOf<'dispatched'>,
  isLeftOut: boolean,
): Promise<void> {
  if (isLeftOut) await repo.updateRef(oneOffRef(oneOffId), work.commit);
  else await tryGit(repo.place, ['update-ref', '-d', oneOffRef(oneOffId)]);
  // With the old value given, git refuses if somebody has committed to the branch since.
  if (work.branch) await tryGit(repo.place, ['update-ref', '-d', `refs/heads/${work.branch}`, work.commit]);
}

/** Commits an agent's edits on top of the mechanical fix, if drift finds that they only make things better. */
export async function judgeEdits(
  repo: Repository,
  inspector: Pick<Inspector, 'check'>,
  { mechanical, before, edits }: { mechanical: FixDraft; before: DriftReport[]; edits: Change[] },
): Promise<Judgement> {
  for (const edit of edits) {
    if (await isGutted(repo, edit, mechanical.left)) return { refusal: `it removes too much of ${oneLine(edit.path)}` };
  }
  const entries = edits.map(({ path, after }) => [path, after] as const);
  const tree = await editTree(repo.objects, await repo.objects.treeOf(mechanical.commit), entries);
  const trial = await repo.commit(repo.objects, tree, [mechanical.commit], 'Not checked yet\n');
  const after = await inspector.check(trial).catch((error: unknown) => {
    if (error instanceof UsageError) return null;
    throw error;
  });
  if (!after) return { refusal: 'drift cannot read it' };
  // Likely findings count here, since a rewording makes a confirmed one likely again without putting it right.
  const remaining = findingsIn(after);
  const resolved = without(mechanical.left, keysOf(remaining));
  if (before.some(({ file }) => !after.some((report) => report.file === file))) {
    return { refusal: 'it drops an import' };
  }
  if (without(remaining, keysOf(findingsIn(before))).length > 0) return { refusal: 'it adds drift of its own' };
  if (resolved.length === 0) return { refusal: 'it resolves no issue' };

  const body = `An agent wrote this, and \`ctxd drift\` no longer finds:\n\n${findingList(resolved)}\n`;
  const commit = await repo.commit(
    repo.objects,
    tree,
    [mechanical.commit],
    `Correct outdated instructions\n\n${body}`,
    true,
  );
  const left = without(mechanical.left, keysOf(resolved));
  return { draft: { commit, resolves: [...mechanical.resolves, ...keysOf(resolved)], left } };
}

async function isGutted(repo: Repository, { path, before, after }: Change, findings: DriftFinding[]): Promise<boolean> {
  const linesOf = async (entry: Change['after']): Promise<string[]> =>
    (await textOf(repo.objects, entry)).split('\n').map((line) => line.trim());
  const wrong = new Set(findings.filter(({ file }) => file === path).map(({ line }) => line));
  const sound = (await linesOf(before)).filter((line, index) => line !== '' && !wrong.has(index + 1));
  const remaining = new Set(await linesOf(after));
  return sound.filter((line) => remaining.has(line)).length < Math.floor(sound.length * SOUND_LINES_KEPT);
}

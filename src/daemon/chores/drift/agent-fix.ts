import type { Drift } from '../../../core/drift.ts';
import { UsageError } from '../../../core/errors.ts';
import { blocking, findingLine } from '../../../core/findings.ts';
import { errandRef } from '../../../core/ids.ts';
import type { OutcomeOf } from '../../../core/outcome.ts';
import { lastOutcome } from '../../../core/receipt.ts';
import { listed, oneLine } from '../../../core/text.ts';
import { tryGit } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { type Change, diffTrees, editTree, textOf } from '../../../git/trees.ts';
import { readEntries } from '../../../journal/read.ts';
import type { ChoreParts } from '../chores.ts';
import { type DriftFinding, findingList, findingsIn, keysOf, without } from './findings.ts';
import type { FixDraft } from './fix.ts';
import type { Inspector } from './inspector.ts';

type DriftErrand = NonNullable<Drift['errand']>;

/** Deleting a file's text would silence drift too, so this share of its lines without an issue must stay. */
const SOUND_LINES_KEPT = 0.75;

export function instructionFor(left: readonly DriftFinding[]): string {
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
  { repo, journal, teams }: Pick<ChoreParts, 'repo' | 'journal' | 'teams'>,
  inspector: Inspector,
  errand: DriftErrand,
): Promise<{ draft: FixDraft; remark: string | null }> {
  const entries = readEntries(repo.project, journal).filter(
    (entry) => 'errandId' in entry && entry.errandId === errand.id,
  );
  const work = lastOutcome(entries, 'dispatched');
  const before = await inspector.check(errand.commit);
  const mechanical: FixDraft = { commit: errand.commit, resolves: errand.resolves, left: findingsIn(before) };
  const tree = await repo.objects.treeOf(errand.commit);
  const changes = work ? await diffTrees(repo.objects, tree, await repo.objects.treeOf(work.commit)) : [];
  const files = new Set(mechanical.left.map(({ file }) => file));
  const edits = changes.filter(({ path, before, after }) => files.has(path) && after?.mode === before?.mode);
  const finish = async (
    draft: FixDraft,
    dropped: string | null,
  ): Promise<{ draft: FixDraft; remark: string | null }> => {
    const isKept = dropped !== null && changes.length > 0;
    await putAway(repo, errand, work, isKept);
    return { draft, remark: isKept ? `${dropped} Its files are under ${errandRef(errand.id)}.` : dropped };
  };
  if (edits.length === 0) return finish(mechanical, `The agent fixed nothing; see \`ctxd logs ${errand.id}\`.`);

  const leftOut = (cause: string) => finish(mechanical, `The agent's edits are left out: ${cause}.`);
  const [veto] = blocking(lastOutcome(entries, 'reviewed')?.findings ?? [], teams.current());
  if (veto) return leftOut(`the Critic found ${findingLine(veto)}`);
  for (const edit of edits) {
    if (await isGutted(repo, edit, mechanical.left)) return leftOut(`they remove too much of ${oneLine(edit.path)}`);
  }
  const edited = await editTree(
    repo.objects,
    tree,
    edits.map(({ path, after }) => [path, after]),
  );
  const commitAs = (body: string): Promise<string> =>
    repo.commit(repo.objects, edited, [errand.commit], `Correct outdated instructions\n\n${body}\n`, true);
  const after = await inspector.check(await commitAs('Not checked yet.')).catch((error: unknown) => {
    if (error instanceof UsageError) return null;
    throw error;
  });
  if (!after) return leftOut('drift cannot read them');
  const left = findingsIn(after);
  const resolved = without(mechanical.left, keysOf(left));
  if (before.some(({ file }) => !after.some((report) => report.file === file))) return leftOut('they drop an import');
  if (without(left, keysOf(mechanical.left)).length > 0) return leftOut('they add drift of their own');
  if (resolved.length === 0) return leftOut('they resolve no issue');

  const commit = await commitAs(`An agent wrote this, and \`ctxd drift\` no longer finds:\n\n${findingList(resolved)}`);
  const others = changes.filter((change) => !edits.includes(change)).map(({ path }) => oneLine(path));
  const dropped = others.length > 0 ? `The agent's changes to ${listed(others, 3)} are left out.` : null;
  return finish({ commit, resolves: [...errand.resolves, ...keysOf(resolved)], left }, dropped);
}

async function isGutted(repo: Repository, { path, before, after }: Change, findings: DriftFinding[]): Promise<boolean> {
  const linesOf = async (entry: Change['after']): Promise<string[]> =>
    (await textOf(repo.objects, entry)).split('\n').map((line) => line.trim());
  const wrong = new Set(findings.filter(({ file }) => file === path).map(({ line }) => line));
  const sound = (await linesOf(before)).filter((line, index) => line !== '' && !wrong.has(index + 1));
  const remaining = new Set(await linesOf(after));
  return sound.filter((line) => remaining.has(line)).length < Math.floor(sound.length * SOUND_LINES_KEPT);
}

/** The dispatch's own branch would be a second, unchecked fix. What the real one leaves out stays under a ref. */
async function putAway(
  repo: Repository,
  errand: DriftErrand,
  work: OutcomeOf<'dispatched'> | undefined,
  isKept: boolean,
): Promise<void> {
  const ref = errandRef(errand.id);
  // With the old value given, git refuses where a ref has moved on, and so holds something else.
  if (work && isKept) await repo.updateRef(ref, work.commit);
  else await tryGit(repo.place, ['update-ref', '-d', ref, errand.commit]);
  if (work?.branch) await tryGit(repo.place, ['update-ref', '-d', `refs/heads/${work.branch}`, work.commit]);
}

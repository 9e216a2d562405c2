import { UsageError } from '../../../core/errors.ts';
import { oneLine } from '../../../core/text.ts';
import type { DriftReport } from '../../../drift/report.ts';
import type { Repository } from '../../../git/repository.ts';
import { type Change, editTree, textOf } from '../../../git/trees.ts';
import { type DriftFinding, findingList, findingsIn, keysOf, without } from './findings.ts';
import type { FixDraft } from './fix.ts';
import type { Inspector } from './inspector.ts';

export type Judgement = { draft: FixDraft } | { refusal: string };

/** Deleting a file's text would silence drift too, so this share of its lines without an issue must stay. */
const SOUND_LINES_KEPT = 0.75;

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
  const left = findingsIn(after);
  const resolved = without(mechanical.left, keysOf(left));
  if (before.some(({ file }) => !after.some((report) => report.file === file))) {
    return { refusal: 'it drops an import' };
  }
  if (without(left, keysOf(mechanical.left)).length > 0) return { refusal: 'it adds drift of its own' };
  if (resolved.length === 0) return { refusal: 'it resolves no issue' };

  const body = `An agent wrote this, and \`ctxd drift\` no longer finds:\n\n${findingList(resolved)}\n`;
  const commit = await repo.commit(
    repo.objects,
    tree,
    [mechanical.commit],
    `Correct outdated instructions\n\n${body}`,
    true,
  );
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

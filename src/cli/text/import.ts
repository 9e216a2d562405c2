import type { Imported, TaskList } from '../../core/schema/task-list.ts';
import { count, oneLine } from '../../core/text.ts';

const ROWS = 15;

/** What an import did. A dry run shows every feature, and every command in full. */
export function importText({ format }: TaskList, features: readonly Imported[], dryRun: boolean): string {
  const changed = features.filter(({ change }) => change === 'added' || change === 'updated');
  const shown = dryRun ? changed : changed.slice(0, ROWS);
  const tally = (['added', 'updated', 'unchanged', 'kept'] as const).flatMap((wanted) => {
    const total = features.filter(({ change }) => change === wanted).length;
    return total === 0 ? [] : `${total} ${wanted === 'kept' ? 'already started' : wanted}`;
  });
  const claims = changed.filter(({ claimedDone }) => claimedDone).length;
  const commands = changed.filter(({ verification }) => verification !== null).length;
  const readThem = dryRun ? '' : ' Read them with `ctxd export` before `ctxd run`.';
  return [
    ...shown.flatMap((feature) => rowsOf(feature, dryRun)),
    changed.length > shown.length && `and ${changed.length - shown.length} more`,
    `${count(features.length, 'feature')} in the ${format} format${tally.length > 0 ? ': ' : ''}${tally.join(', ')}.`,
    claims > 0 && `${claims} claimed done. That is only a claim: each passes once its verifier has run.`,
    commands > 0 && `${count(commands, 'verification command')} will be run in a shell, with your rights.${readThem}`,
    commands < changed.length && `${changed.length - commands} without a command; the Planner writes a verifier first.`,
    (dryRun || changed.length === 0) && `Nothing was changed${dryRun ? ', since this is a dry run' : ''}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function rowsOf({ id, behavior, verification, claimedDone, change }: Imported, withCommand: boolean): string[] {
  const row = `${change.padEnd(7)}  ${id}  ${oneLine(behavior, 70)}${claimedDone ? '  (claimed done)' : ''}`;
  if (!withCommand || verification === null) return [row];
  // Quoted where a terminal would hide a part of it.
  return [row, `         $ ${/[\p{Cc}\p{Cf}]/u.test(verification) ? JSON.stringify(verification) : verification}`];
}

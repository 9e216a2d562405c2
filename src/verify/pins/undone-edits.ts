import { tally } from '../../core/lists.ts';

/**
 * Tells whether a text was written without another's edit of their common base, and so would undo it. A text that
 * changes the same lines once more has taken that edit further, which is no undoing.
 */
export function undoesEdit(text: string, edited: string, base: string): boolean {
  const [own, other, before] = [lineCounts(text), lineCounts(edited), lineCounts(base)];
  const removed = [...before].filter(([line, times]) => (other.get(line) ?? 0) < times);
  if (removed.length > 0) return removed.some(([line, times]) => (own.get(line) ?? 0) >= times);
  return [...other].some(([line, times]) => (own.get(line) ?? 0) < times && times > (before.get(line) ?? 0));
}

export function keepsEveryLine(text: string, earlier: string): boolean {
  const own = lineCounts(text);
  return [...lineCounts(earlier)].every(([line, times]) => (own.get(line) ?? 0) >= times);
}

/** Blank lines and lone brackets say nothing of an edit. */
function lineCounts(text: string): Map<string, number> {
  const lines = text.split('\n').map((line) => line.trim());
  return tally(lines.filter((line) => /[\p{L}\p{N}]/u.test(line)));
}

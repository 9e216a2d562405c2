// What the history shows of a writer's meaning, in whatever language the text is.
import { groupBy } from '../core/lists.ts';
import type { Document } from './read/documents.ts';
import type { Change, History } from './repository/history.ts';
import type { Missing, Suspect } from './suspect.ts';

const FEWEST_IN_RULEBOOK = 6;
const DAYS_REMEMBERED = 14;

/** Of what a long history never saw, that which the text ties to this project. A rulebook for any project ties nothing. */
export function tiedToProject(unseen: Missing[], documents: Map<Suspect, Document>): Missing[] {
  return [...groupBy(unseen, (suspect) => documents.get(suspect)).values()].flatMap((own) => {
    const tied = own.filter(({ isLoose }) => !isLoose);
    const loose = own.length - tied.length;
    return loose >= FEWEST_IN_RULEBOOK && loose >= tied.length ? [] : tied;
  });
}

/**
 * A doubtful line that was written when the thing had already gone means something else. So does any line of prose
 * that was written as it went, or soon after: it tells of that. In a short history, everything happened at about once.
 */
export async function isWrittenKnowing(
  suspect: Missing,
  isDoubtful: boolean,
  document: Document | undefined,
  change: Change,
  history: History,
): Promise<boolean> {
  if (!document || change === null) return false;
  const mayBeStory = suspect.kind === 'path' && suspect.mayBeStory;
  if (!isDoubtful && !(mayBeStory && (await history.isLong()))) return false;
  const line = document.text.slice(0, suspect.offset).split('\n').length;
  const days = await history.daysWrittenAfter(document.file, line, change);
  return days !== null && (isDoubtful || days <= DAYS_REMEMBERED);
}

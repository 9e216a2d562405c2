import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { groupBy } from '../core/lists.ts';
import { explainMissing, explainRemoval, findRemovals } from './explain.ts';
import type { Document } from './read/documents.ts';
import { type Checkout, nameOf, parentOf, resolveFrom } from './repository/checkout.ts';
import type { Change, History } from './repository/history.ts';
import { findIgnored, searchCode, searchSetup } from './repository/search.ts';
import { isProgram, kindOf, mayBeOutput } from './rules/paths/shape.ts';
import type { Finding, Missing, PathSuspect, Suspect } from './suspect.ts';

/** A removal has no finding if the text knows of it. */
interface Explained {
  finding: Finding | null;
  change: Change;
}

const SEARCHES = { 'unless-in-code': searchCode, 'unless-in-setup': searchSetup };

/** Asks git about all the suspects at once, and returns the finding for each one that is proved. */
export async function proveSuspects(
  suspects: Map<Suspect, Document>,
  checkout: Checkout,
  history: History,
): Promise<Map<Suspect, Finding>> {
  const all = [...suspects.keys()];
  const missing = await dropExcused(
    all.filter((suspect) => suspect.kind !== 'finding'),
    checkout,
  );
  // The search of all the code takes longest, so it runs beside all the rest.
  const [notInCode, { removed, notInSetup }] = await Promise.all([
    findUnnamed(missing, 'unless-in-code', checkout),
    explainRemoved(missing, history, checkout).then(async (removed) => {
      const rest = missing.filter((suspect) => !removed.has(suspect));
      return { removed, notInSetup: await findUnnamed(rest, 'unless-in-setup', checkout) };
    }),
  ]);
  const proved = new Set([...missing.filter(({ proof }) => proof === 'sure'), ...notInCode, ...notInSetup]);
  const findings = new Map<Suspect, Finding>();
  const unseen = [...proved].filter((each) => !removed.has(each));
  const ours = unseen.length > 0 && (await history.isLong()) ? tiedToProject(unseen, suspects) : unseen;
  for (const suspect of ours) findings.set(suspect, explainMissing(suspect, checkout));
  const mayLiveOn = [...removed.keys()].filter((suspect) => suspect.proof === 'if-all-gone' || mayBeRemade(suspect));
  const stillNamed = await findNamed(mayLiveOn, searchCode, checkout);
  for (const [suspect, { finding, change }] of removed) {
    if (stillNamed.has(suspect)) continue;
    const isDoubtful = !proved.has(suspect) && suspect.proof !== 'unless-in-setup';
    if (!finding || (await isWrittenKnowing(suspect, isDoubtful, suspects.get(suspect), change, history))) continue;
    findings.set(suspect, finding);
  }
  for (const suspect of all) if (suspect.kind === 'finding') findings.set(suspect, suspect);
  return findings;
}

/** A path is excused if git ignores it, or if it is on disk unlisted, as an empty folder or in another letter case. */
async function dropExcused(suspects: Missing[], checkout: Checkout): Promise<Missing[]> {
  const places = new Map(suspects.map((each) => [each, each.kind === 'path' ? candidatePlaces(each, checkout) : []]));
  const ignored = await findIgnored(checkout.root, [...new Set([...places.values()].flat())]);
  const isExcused = (place: string): boolean => ignored.has(place) || existsSync(join(checkout.root, place));
  return suspects.filter((suspect) => !places.get(suspect)?.some(isExcused));
}

/** Explains the suspects that git saw go. A deleted path that it now ignores may well be on its owner's disk. */
async function explainRemoved(
  suspects: Missing[],
  history: History,
  checkout: Checkout,
): Promise<Map<Missing, Explained>> {
  const removals = [...(await findRemovals(suspects, history))];
  // Git has already been asked about the places that the text names.
  const unplaced = removals.filter(([{ kind }, { base }]) => kind === 'path' && base === undefined);
  const ignored = await findIgnored(
    checkout.root,
    unplaced.map(([, { path }]) => path),
  );
  const explained = new Map<Missing, Explained>();
  for (const [suspect, removal] of removals) {
    const isUntracked = ignored.has(removal.path) && !(await history.follow(removal.path));
    const finding = isUntracked ? null : await explainRemoval(suspect, removal, history);
    explained.set(suspect, { finding, change: removal.change });
  }
  return explained;
}

/** Returns those suspects that need this proof and that its search does not find. */
async function findUnnamed(suspects: Missing[], proof: keyof typeof SEARCHES, checkout: Checkout): Promise<Missing[]> {
  const needing = suspects.filter((suspect) => suspect.proof === proof);
  const named = await findNamed(needing, SEARCHES[proof], checkout);
  return needing.filter((suspect) => !named.has(suspect));
}

async function findNamed(suspects: Missing[], search: typeof searchCode, checkout: Checkout): Promise<Set<Missing>> {
  const named = await search(
    checkout.root,
    suspects.flatMap((suspect) => spellingsOf(suspect, checkout)),
  );
  return new Set(suspects.filter((suspect) => spellingsOf(suspect, checkout).some((word) => named.has(word))));
}

/** Results are often committed once and then cleared out, while the code that writes them stays. */
function mayBeRemade(suspect: Missing): boolean {
  return suspect.kind === 'path' && resolveFrom(suspect.bases.slice(0, 1), suspect.path).some(mayBeOutput);
}

/** Returns the places whose folder exists, or else every possible one. A glob's wildcards are tried as a letter. */
function candidatePlaces({ bases, path, form, floating }: PathSuspect, checkout: Checkout): string[] {
  const places = resolveFrom(bases, form === 'glob' ? path.replace(/\*+/g, 'x').replace(/\{([^,]*).*\}/, '$1') : path);
  const likely = places.filter((place) => checkout.folders.has(parentOf(place)));
  if (likely.length > 0) return likely;
  const deeper = floating && path.includes('/') ? checkout.endingIn(parentOf(path)) : [];
  const parents = deeper.filter((each) => checkout.folders.has(each));
  return [...places, ...resolveFrom(parents, nameOf(path))];
}

/** Returns what code would have to hold to make or use the thing. It often joins a file's name to a folder. */
function spellingsOf(suspect: Missing, checkout: Checkout): string[] {
  if (suspect.kind === 'name') return suspect.spellings;
  const { form, path, bases } = suspect;
  // Code that names an `index.js` may mean any of them.
  if (form !== 'glob' && isProgram(path) && checkout.endingIn(nameOf(path)).length > 0) return [path];
  if (form !== 'glob' && kindOf(path) !== 'other') return [nameOf(path)];
  // In `jobs/Scheduler`, the last part may be a class.
  if (form === 'inline' && /\/[A-Z]\w+$/.test(path)) return [path, nameOf(path)];
  const spelling = form === 'tree' ? posix.join(nameOf(bases[0] ?? ''), path) : path;
  // A word such as `hooks` is in any comment. As a folder, it starts a string, follows a slash or is being made.
  return /^\w+$/.test(spelling) ? ['"', "'", '/', 'mkdir ', '-p '].map((start) => start + spelling) : [spelling];
}

// The history shows some of a writer's meaning, in whatever language the text is.

const FEWEST_IN_RULEBOOK = 6;
const DAYS_REMEMBERED = 14;

/** Keeps the suspects that the text ties to this project. A rulebook for any project ties nothing. */
function tiedToProject(unseen: Missing[], documents: Map<Suspect, Document>): Missing[] {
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
async function isWrittenKnowing(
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

import { join } from 'node:path';
import { sumOf, tally } from '../../../core/lists.ts';
import { type GitPlace, git } from '../../../git/git.ts';
import type { ContextRequest } from '../request.ts';
import { type QueryTerm, termsIn } from '../terms.ts';
import { loadOrCompute } from './cache.ts';
import type { IndexedFile } from './corpus.ts';
import { normalized, rarity, type Scores, scoresOf } from './scores.ts';

export interface PastCommit {
  id: string;
  /** The terms come from the commit's subject. */
  terms: string[];
  /** These are the files it changed, by the names that they have now. */
  paths: string[];
}

interface Change extends Omit<PastCommit, 'id'> {
  renames: [from: string, to: string][];
}

const MOST_COMMITS = 3000;
/** A commit that changes more is a sweep, such as a reformatting, and says nothing about any one file. */
const MOST_FILES = 30;
const LONGEST_SUBJECT = 300;

/** Returns the commit and its ancestors, newest first, without merges. */
export async function loadHistory({ git: place, commit, cacheDir }: ContextRequest): Promise<PastCommit[]> {
  const listed = await git(place, ['rev-list', '--no-merges', `--max-count=${MOST_COMMITS}`, commit, '--']);
  const ids = listed.split('\n');
  const values = await loadOrCompute(join(cacheDir, 'history'), ids, (missing) => readChanges(place, [...missing]));
  const presentNames = new Map<string, string>();
  const present = (path: string): string => presentNames.get(path) ?? path;
  return ids.map((id, index) => {
    const { terms, paths, renames } = JSON.parse(String(values[index])) as Change;
    const past = { id, terms, paths: paths.map(present) };
    for (const [from, to] of renames) presentNames.set(from, present(to));
    return past;
  });
}

/** Users' settings change what `git log` prints, so this uses plumbing. Exact renames are cheap: they need no blobs. */
async function readChanges(place: GitPlace, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const options = ['--stdin', '--always', '-r', '-z', '--raw', '-M100%', '--encoding=UTF-8', '--format=%H %s'];
  const output = await git(place, ['diff-tree', ...options], `${ids.join('\n')}\n`);
  const changes = new Map<string, Change>();
  const fields = output.split('\0').reverse();
  let change: Change | undefined;
  while (fields.length > 0) {
    const field = fields.pop()?.trim() ?? '';
    if (!field.startsWith(':')) {
      const [id = '', ...subject] = field.slice(0, LONGEST_SUBJECT).split(' ');
      change = { terms: [...new Set(termsIn(subject.join(' ')))], paths: [], renames: [] };
      changes.set(id, change);
    } else if (field.endsWith(' R100')) change?.renames.push([fields.pop() ?? '', fields.pop() ?? '']);
    else change?.paths.push(fields.pop() ?? '');
  }
  const encode = (each: Change): Buffer =>
    Buffer.from(JSON.stringify({ ...each, paths: each.paths.length > MOST_FILES ? [] : each.paths }));
  return new Map([...changes].map(([id, each]) => [id, encode(each)]));
}

type HistorySignal = 'similarCommits' | 'justChanged' | 'latelyChanged' | 'changedWithVerifier';

/** Ages are counted in commits. */
const JUST_NOW = 3;
export const LATELY = 20;
const SIMILARITY_HALF_AGE = 30;
const COMPANY_HALF_AGE = 200;
const USUAL_SUBJECT_TERMS = 10;

export function historySignals(
  corpus: readonly IndexedFile[],
  history: readonly PastCommit[],
  similarities: readonly number[],
  verifierPaths: ReadonlySet<string>,
): Record<HistorySignal, Scores> {
  const credit = (worthOf: (age: number, commit: PastCommit) => number): Scores => {
    const sums = new Map<string, number>();
    history.forEach((commit, age) => {
      const worth = worthOf(age, commit) / Math.sqrt(commit.paths.length);
      for (const path of commit.paths) sums.set(path, (sums.get(path) ?? 0) + worth);
    });
    return scoresOf(corpus, ({ path }) => sums.get(path) ?? 0);
  };
  const similar = credit((age) => (similarities[age] ?? 0) ** 2 / (1 + age / SIMILARITY_HALF_AGE));
  const just = credit((age) => (age < LATELY ? Math.exp(-age / JUST_NOW) : 0));
  const company = credit((age, { paths }) =>
    paths.some((path) => verifierPaths.has(path)) ? 1 / (1 + age / COMPANY_HALF_AGE) : 0,
  );
  return {
    similarCommits: normalized(similar).map(Math.sqrt),
    // Changelogs and manifests change all the time, whatever the work is about.
    justChanged: just.map((score, position) => (corpus[position]?.kind === 'source' ? Math.log1p(score) : 0)),
    latelyChanged: credit((age) => Math.exp(-age / LATELY)).map(Math.log1p),
    changedWithVerifier: normalized(company, 1),
  };
}

/** Returns how much each commit's subject is like the query. */
export function similaritiesOf(history: readonly PastCommit[], query: readonly QueryTerm[]): number[] {
  const holders = tally(history.flatMap(({ terms }) => terms));
  const worths = new Map(
    query.map(({ term, weight }) => [term, weight * rarity(holders.get(term) ?? 0, history.length)]),
  );
  return history.map(({ terms }) => {
    const worth = sumOf(terms, (term) => worths.get(term) ?? 0);
    return worth / (1 + terms.length / USUAL_SUBJECT_TERMS);
  });
}

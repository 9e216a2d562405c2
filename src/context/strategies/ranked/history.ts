import { join } from 'node:path';
import { type GitPlace, git } from '../../../git/git.ts';
import type { ContextRequest } from '../request.ts';
import { termsIn } from '../words.ts';
import { cached } from './cache.ts';

export interface PastCommit {
  id: string;
  /** Those of its subject. */
  terms: string[];
  /** The files it changed, by the names that they have now. */
  paths: string[];
}

interface Change extends Omit<PastCommit, 'id'> {
  renames: [from: string, to: string][];
}

const MOST_COMMITS = 3000;
/** A commit that changes more is a sweep, such as a reformatting, and says nothing about any one file. */
const MOST_FILES = 30;
const LONGEST_SUBJECT = 300;

/** The commit and its ancestors, newest first, without merges. */
export async function loadHistory({ git: place, commit, cacheDir }: ContextRequest): Promise<PastCommit[]> {
  const listed = await git(place, ['rev-list', '--no-merges', `--max-count=${MOST_COMMITS}`, commit, '--']);
  const ids = listed.split('\n');
  const values = await cached(join(cacheDir, 'history'), ids, (missing) => readChanges(place, [...missing]));
  const presentNames = new Map<string, string>();
  const present = (path: string): string => presentNames.get(path) ?? path;
  return ids.map((id, index) => {
    const { terms, paths, renames } = JSON.parse(String(values[index])) as Change;
    const past = { id, terms, paths: paths.map(present) };
    for (const [from, to] of renames) presentNames.set(from, present(to));
    return past;
  });
}

/** Plumbing, because users' settings change what `git log` prints. Exact renames need no blobs, so they are cheap. */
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

import { fields, git } from './git.ts';
import type { Repository } from './repository.ts';

export interface Logged {
  id: string;
  message: string;
}

/** `git revert` writes the whole id, and with `--reference` a short one. */
const REVERTS = /^This reverts commit ([0-9a-f]{7,64})\b/gm;
const FEATURE_TRAILER = /^Ctxd-Feature: (\S+)$/gm;

/** Lists the commits in this range whose message has a line that holds `text`, newest first. */
export async function searchLog(repo: Repository, text: string, revisions: string[]): Promise<Logged[]> {
  const options = ['-z', '--topo-order', '--no-show-signature', '--ignore-missing', '--format=%H%n%B'];
  const log = await git(repo.place, ['log', ...options, '--fixed-strings', `--grep=${text}`, ...revisions, '--']);
  return fields(log).map((record) => {
    const lineEnd = record.indexOf('\n');
    return { id: record.slice(0, lineEnd), message: record.slice(lineEnd + 1) };
  });
}

/** A squashed commit may name several. */
export function featuresNamedIn({ message }: Logged): string[] {
  return [...new Set([...message.matchAll(FEATURE_TRAILER)].map(([, id = '']) => id))];
}

/** Given commits newest first, this gives a way to find the one that reverts a commit. A revert that is itself reverted does not count. */
export function indexReverts(commits: readonly Logged[]): (commit: string) => string | undefined {
  const reverts: { of: string; by: string }[] = [];
  const findRevert = (commit: string): string | undefined => reverts.findLast(({ of }) => commit.startsWith(of))?.by;
  for (const commit of commits) {
    // An agent may have written the message of a feature's commit.
    if (findRevert(commit.id) || featuresNamedIn(commit).length > 0) continue;
    for (const [, of = ''] of commit.message.matchAll(REVERTS)) reverts.push({ of, by: commit.id });
  }
  return findRevert;
}

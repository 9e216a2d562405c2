import type { Drift } from '../../../core/schema/drift.ts';
import { count, shortCommit } from '../../../core/text.ts';
import type { DriftReport } from '../../../drift/report.ts';
import type { Repository } from '../../../git/repository.ts';
import { type DriftFinding, findingList, findingsIn, keysOf, without } from './findings.ts';
import type { Inspector } from './inspector.ts';

/** A commit on the way to a fix. It is the target's own while nothing is fixed. */
export interface FixDraft {
  commit: string;
  resolves: string[];
  left: DriftFinding[];
}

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
  const left = findingsIn(result.reports);
  const message = `Update moved paths and versions in the instructions\n\n${findingList(certain)}\n`;
  const commit = await repo.commit(repo.objects, result.tree, [tip], message, true);
  return { commit, resolves: keysOf(without(found, keysOf(left))), left };
}

/** Puts a draft on a branch, if it fixes anything, and says what came of it. */
export async function openFix(repo: Repository, draft: FixDraft): Promise<{ fix: Drift['fix']; words: string }> {
  const { commit, resolves, left } = draft;
  if (resolves.length === 0) return { fix: null, words: 'No fix could be prepared; see `ctxd drift`.' };
  // Named for its commit, so that it never has to be forced over an earlier fix on the remote.
  const branch = `ctxd-drift-${shortCommit(commit)}`;
  await repo.updateRef(`refs/heads/${branch}`, commit);
  const rest = left.length > 0 ? `, and leaves ${count(left.length, 'issue')}` : '';
  return {
    fix: { branch, resolves },
    words: `A fix is on the branch ${branch}${rest}. \`ctxd pr --drift\` proposes it.`,
  };
}

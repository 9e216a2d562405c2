import { git } from './git.ts';
import type { Repository } from './repository.ts';

/** Finds those of the commits that are not part of the tip. */
export async function notOnTarget(repo: Repository, commits: string[], tip: string): Promise<Set<string>> {
  const missing = new Set<string>();
  for (const commit of commits) if (!(await repo.objects.resolve(`${commit}^{commit}`))) missing.add(commit);
  const revisions = [...commits.filter((commit) => !missing.has(commit)), `^${tip}`, ''];
  return new Set([...missing, ...(await git(repo.place, ['rev-list', '--stdin'], revisions.join('\n'))).split('\n')]);
}

import { git } from './git.ts';
import type { Repository } from './repository.ts';

/** A set that holds each of these commits that is not part of the tip. */
export async function notOnTarget(repo: Repository, commits: string[], tip: string): Promise<Set<string>> {
  const missing = new Set<string>();
  for (const commit of commits) if (!(await repo.objects.resolve(`${commit}^{commit}`))) missing.add(commit);
  const revisions = [...commits.filter((commit) => !missing.has(commit)), `^${tip}`, ''];
  return new Set([...missing, ...(await git(repo.place, ['rev-list', '--stdin'], revisions.join('\n'))).split('\n')]);
}

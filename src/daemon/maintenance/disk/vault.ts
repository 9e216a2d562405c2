import { basename } from 'node:path';
import { verifiedOf } from '../../../core/machine/progress.ts';
import type { State } from '../../../core/machine/state.ts';
import { pathsIn } from '../../../files/folder.ts';
import { git } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { linesOf } from '../../../journal/lines.ts';
import { journalPath } from '../../../journal/read.ts';
import type { Leftover } from './leftover.ts';

const FAN_OUT_FOLDER = /^[0-9a-f]{2}$/;

/** The vault has no refs, so git cannot collect its garbage. Only the holder of the lock may act on the answer. */
export async function listUnusedObjects(repo: Repository, state: State): Promise<Leftover[]> {
  const used = new Set([...blobsOnRecord(repo), ...(await objectsOfCandidates(repo, state))]);
  return pathsIn(repo.vaultDir)
    .filter((folder) => FAN_OUT_FOLDER.test(basename(folder)))
    .flatMap((folder) => pathsIn(folder).filter((path) => !used.has(basename(folder) + basename(path))))
    .map((name) => ({ kind: 'vault', name, worth: 'spare' }));
}

/** Lists every pin there has ever been, since the vault may hold the only copy of a removed feature's test. */
function* blobsOnRecord({ project }: Repository): Generator<string> {
  for (const { text } of linesOf(journalPath(project))) {
    for (const [, blob = ''] of text.matchAll(/"blob":"([0-9a-f]+)"/g)) yield blob;
  }
}

/** A verified candidate lands later without being built again. */
async function objectsOfCandidates(repo: Repository, { features }: State): Promise<string[]> {
  const listings: string[] = [];
  for (const { progress } of features.values()) {
    const verified = verifiedOf(progress);
    if (!verified) continue;
    const { base, commit } = verified.candidate;
    const walk = ['rev-list', '--objects', '--no-object-names', '--ignore-missing', commit, `^${base}`, '--'];
    listings.push(await git(repo.vault.place, walk));
  }
  return listings.flatMap((listing) => listing.split('\n'));
}

import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathsIn } from '../../files/folder.ts';
import { gitDirOf, type Project } from '../../files/project.ts';
import { readIfPresent } from '../../files/read.ts';
import { operationInProgress, runningGits } from '../../git/checkouts.ts';
import { type Revision, TeamHistory, toVersion, type Version } from './history.ts';
import { type Grant, isGranted, readTrustFingerprint } from './store.ts';

interface Judgement {
  /** Values that came from elsewhere wait for `ctxd trust`. */
  untrusted: Grant[];
  /**
   * The user's own values need no asking, but are not on record yet. Once they are, the reflog that showed it may
   * expire.
   */
  own: Grant[];
}

const holds = ({ values }: Version, [key, json]: Grant): boolean => values?.get(key) === json;
const mayHold = (version: Version, grant: Grant): boolean => version.values === null || holds(version, grant);

/** Sorts the values of this team file that reach outside the sandbox by where they came from. */
export async function judgeTrust(project: Project, text: string | null, isKept = false): Promise<Judgement> {
  const current = toVersion(text ?? '{}');
  const open = [...(current.values ?? [])].filter((grant) => !isGranted(project, grant));
  // A kept text had its own values recorded when it was accepted. The history of the rest may have gone with a worktree.
  const wasJudged = isKept && readTrustFingerprint(project) !== undefined;
  if (open.length === 0 || wasJudged) return { untrusted: open, own: [] };

  const history = new TeamHistory(project.root);
  const revisions = await history.readRevisions();
  const foreign = revisions.filter(({ writtenOver }) => writtenOver === null);
  const doubted = open.filter(
    (grant) =>
      foreign.some((revision) => mayHold(revision, grant)) &&
      !revisions.some((revision) => introduces(revision, grant, foreign)),
  );
  if (doubted.length === 0) return { untrusted: [], own: open };

  const read = await history.readVersions(['HEAD', '']);
  const checkout = { root: project.root, gitDir: gitDirOf(project.root) };
  // git also leaves other people's text uncommitted: halfway through a merge, and by `git restore --source`.
  const mayBeTyped =
    !foreign.some((revision) => revision.text === current.text) &&
    !operationInProgress(checkout) &&
    runningGits([checkout]).length === 0;
  const isTyped = (grant: Grant): boolean => mayBeTyped && !mayHold(read('HEAD'), grant) && !mayHold(read(''), grant);
  const lastUse = findUseBeforeUpgrade(project);
  const used = lastUse && (await history.readVersionAt(lastUse));
  const untrusted = doubted.filter((grant) => !isTyped(grant) && !(used && holds(used, grant)));
  return { untrusted, own: open.filter((grant) => !untrusted.includes(grant)) };
}

/** To commit a file that came from elsewhere, as after `git merge --squash`, is not to write it. */
function introduces(revision: Revision, grant: Grant, foreign: Revision[]): boolean {
  const { writtenOver, text, seconds } = revision;
  if (!writtenOver || !holds(revision, grant) || writtenOver.some((before) => mayHold(before, grant))) return false;
  return !foreign.some((other) => other.text === text && other.seconds < seconds);
}

/** Returns when a ctxd that knew nothing of trust last started a job or a remote worker here. */
function findUseBeforeUpgrade(project: Project): Date | null {
  if (readTrustFingerprint(project) !== undefined) return null;
  const journal = readIfPresent(join(project.dataDir, 'journal.jsonl')) ?? '';
  const lastJob = journal.split('\n').findLast((line) => line.includes('"type":"job_started"')) ?? '';
  const slots = pathsIn(project.dataDir).filter((path) => /^worker\d+$/.test(basename(path)));
  const times = [Date.parse(/"at":"([^"]+)"/.exec(lastJob)?.[1] ?? ''), ...slots.map((path) => statSync(path).mtimeMs)];
  const known = times.filter(Number.isFinite);
  return known.length > 0 ? new Date(Math.max(...known)) : null;
}

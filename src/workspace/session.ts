import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { CtxdError, isDiskFull, messageOf } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { Event } from '../core/schema/events.ts';
import type { Work } from '../core/schema/outcome.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { keepWork } from '../git/work.ts';
import { removeRunningUsage } from '../journal/running-usage.ts';
import type { JobContext } from './context.ts';
import { type Snapshot, unsavedPath } from './workspace.ts';

/** A session says whose files the work clone holds, so that they can be saved after a crash. */
const Session = z.object({
  jobId: z.string(),
  base: z.string(),
  tree: z.string(),
  ref: z.string(),
  pinned: z.array(z.string()),
  agent: z.string().optional(),
  spec: z.object({ id: z.string() }).optional(),
});
type Session = z.infer<typeof Session>;

type Saver = Pick<JobContext, 'project' | 'repo' | 'team' | 'work'>;

/** A job calls this once the clone holds the job's files, and before its agent starts. */
export function beginSession(project: Project, session: Session): void {
  replaceFile(sessionPath(project), JSON.stringify(Session.parse(session)));
}

/** The daemon calls this once the journal holds the job's end. */
export function endSession(project: Project): void {
  rmSync(sessionPath(project), { force: true });
  removeRunningUsage(project);
}

export async function saveSession(
  session: Session,
  { project, repo, team, work }: Saver,
): Promise<{ work: Work; snapshot: Snapshot; patches: string[] }> {
  const snapshot = await work.snapshot(session.tree, team);
  const patches = savePatches(project, session, snapshot);
  const commit = await keepWork(repo, session.ref, session.base, snapshot.tree);
  return { work: { base: session.base, commit, pinned: session.pinned }, snapshot, patches };
}

/** No commit of this repository can hold an edit inside a submodule. Returns each submodule with its patch file, in words. */
export function savePatches(project: Project, { jobId, ref }: Session, { submoduleEdits }: Snapshot): string[] {
  const [, , , owner] = ref.split('/');
  return submoduleEdits.map(({ path, patch }) => {
    const file = join(project.dataDir, 'patches', `${owner}-${jobId}-${path.replaceAll('/', '-')}.patch`);
    replaceFile(file, patch, { durable: true });
    return `${path} (saved as ${file})`;
  });
}

/**
 * Saves what an interrupted job's agent had changed, if it got that far. Files that git cannot store stay in the clone,
 * which then opens for no job until `saveLeftFiles` has succeeded.
 */
export async function salvage(jobId: string, saver: Saver): Promise<Work | null> {
  const session = readSession(sessionPath(saver.project));
  if (session?.jobId !== jobId) return null;
  try {
    return await saveChanges(session, saver);
  } catch (error) {
    // The journal may not take a pause now, so the daemon waits for room instead.
    if (isDiskFull(messageOf(error))) throw new CtxdError(`Cannot save the agent's files: ${messageOf(error)}`);
    renameSync(sessionPath(saver.project), unsavedPath(saver.work.folder));
    return null;
  }
}

/** Tries again to save the files that `salvage` had to leave, and records either the saved work or a pause. */
export async function saveLeftFiles(saver: Saver, record: (event: Event) => void): Promise<void> {
  const { folder } = saver.work;
  if (!existsSync(unsavedPath(folder))) return;
  const session = readSession(unsavedPath(folder));
  let work: Work | null;
  try {
    work = session && (await saveChanges(session, saver));
  } catch (error) {
    const next = `Put that right, or move ${folder} away to go on without them. Then run \`ctxd resume\`.`;
    const message = `Cannot save the agent's files: ${messageOf(error)} ${next}`;
    return record({ type: 'paused', reason: 'infrastructure', message, until: null });
  }
  if (work && session?.spec && session.agent) {
    record({ type: 'work_saved', featureId: session.spec.id, work, agent: session.agent });
  }
  rmSync(unsavedPath(folder));
}

/** Says whether an agent's files may lie in the work clone and nowhere else. */
export function holdsUnsavedFiles(stateDir: string, mayBeInJob: boolean): boolean {
  return existsSync(unsavedPath(join(stateDir, 'work'))) || (mayBeInJob && existsSync(sessionPath({ stateDir })));
}

async function saveChanges(session: Session, saver: Saver): Promise<Work | null> {
  // A clone that is gone would read as a change that deletes every file.
  if (!existsSync(saver.work.folder)) return null;
  await saver.work.findSubmodules(session.tree);
  const snapshot = await saver.work.snapshot(session.tree, saver.team);
  savePatches(saver.project, session, snapshot);
  if (snapshot.tree === session.tree) return null;
  const commit = await keepWork(saver.repo, session.ref, session.base, snapshot.tree);
  return { base: session.base, commit, pinned: session.pinned };
}

/** The file is not synced to disk, so a power cut may leave a part of it. */
function readSession(path: string): Session | null {
  return Session.safeParse(parseObject(readIfPresent(path) ?? '')).data ?? null;
}

function sessionPath(project: Pick<Project, 'stateDir'>): string {
  return join(project.stateDir, 'work.session.json');
}

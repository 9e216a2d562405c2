import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { CtxdError, messageOf } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { Work } from '../core/schema/outcome.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { keepWork } from '../git/work.ts';
import type { JobContext } from './context.ts';
import type { Snapshot } from './workspace.ts';

/** Says whose files the work clone holds, so that they can be saved after a crash. */
const Session = z.object({
  jobId: z.string(),
  base: z.string(),
  tree: z.string(),
  ref: z.string(),
  pinned: z.array(z.string()),
});
type Session = z.infer<typeof Session>;

type Saver = Pick<JobContext, 'project' | 'repo' | 'team' | 'work'>;

/** Called once the clone holds the job's files, and before its agent starts. */
export function beginSession(project: Project, session: Session): void {
  replaceFile(sessionPath(project), JSON.stringify(Session.parse(session)));
}

/** Called once the journal holds the job's end. */
export function endSession(project: Project): void {
  rmSync(sessionPath(project), { force: true });
}

export async function saveSession(
  session: Session,
  { project, repo, team, work }: Saver,
): Promise<{ work: Work; snapshot: Snapshot; patches: string[] }> {
  const snapshot = await work.snapshot(session.tree, team.workspace.cache);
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

/** Saves what an interrupted job's agent had changed, if it got that far. */
export async function salvage(jobId: string, saver: Saver): Promise<Work | null> {
  const session = readSession(saver.project);
  const { folder } = saver.work;
  // A clone that is gone would read as a change that deletes every file.
  if (session?.jobId !== jobId || !existsSync(folder)) return null;
  try {
    await saver.work.findSubmodules(session.tree);
    const snapshot = await saver.work.snapshot(session.tree, saver.team.workspace.cache);
    savePatches(saver.project, session, snapshot);
    const { tree } = snapshot;
    if (tree === session.tree) return null;
    const commit = await keepWork(saver.repo, session.ref, session.base, tree);
    return { base: session.base, commit, pinned: session.pinned };
  } catch (error) {
    throw new CtxdError(
      `Cannot save the agent's files: ${messageOf(error)} They stay in ${folder}. ` +
        'Put that right, or move the folder away to go on without them.',
    );
  }
}

/** It is not synced to disk, so a power cut may leave a part of it. */
function readSession(project: Project): Session | null {
  return Session.safeParse(parseObject(readIfPresent(sessionPath(project)) ?? '')).data ?? null;
}

export function sessionPath(project: Pick<Project, 'stateDir'>): string {
  return join(project.stateDir, 'work.session.json');
}

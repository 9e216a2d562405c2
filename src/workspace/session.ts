import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Work } from '../core/outcome.ts';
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
export type Session = z.infer<typeof Session>;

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
  { repo, team, work }: Saver,
): Promise<{ work: Work; snapshot: Snapshot }> {
  const snapshot = await work.snapshot(session.tree, team.workspace.cache);
  const commit = await keepWork(repo, session.ref, session.base, snapshot.tree);
  return { work: { base: session.base, commit, pinned: session.pinned }, snapshot };
}

/** Saves what an interrupted job's agent had changed, if it got that far. */
export async function salvage(jobId: string, saver: Saver): Promise<Work | null> {
  const session = Session.safeParse(JSON.parse(readIfPresent(sessionPath(saver.project)) || 'null')).data;
  if (session?.jobId !== jobId) return null;
  const { tree } = await saver.work.snapshot(session.tree, saver.team.workspace.cache);
  if (tree === session.tree) return null;
  return {
    base: session.base,
    commit: await keepWork(saver.repo, session.ref, session.base, tree),
    pinned: session.pinned,
  };
}

function sessionPath(project: Project): string {
  return join(project.stateDir, 'work.session.json');
}

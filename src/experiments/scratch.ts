import { join } from 'node:path';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import { agentOf, type Team } from '../core/team.ts';
import { pathsIn, removeFolder } from '../files/folder.ts';
import type { Project } from '../files/project.ts';
import { tryLock } from '../journal/lock.ts';
import type { JobContext } from '../workspace/context.ts';

/** An experiment's jobs leave the daemon's two clones alone. */
export type ExperimentContext = Omit<JobContext, 'work' | 'check'>;

/** Lends a folder that no other job is using. It lasts from job to job, so that clones and setup can be reused. */
export async function withScratchFolder<Value>(
  project: Project,
  kind: string,
  work: (scratch: string) => Promise<Value>,
): Promise<Value> {
  for (let number = 1; ; number++) {
    const place = join(scratchRoot(project), `${kind}-${number}`);
    const lock = tryLock({ dataDir: place });
    if (lock) return work(contentsPath(place)).finally(() => lock.release());
  }
}

/** Removes every scratch folder that is not in use, those that a crash left included. */
export async function clearScratchFolders(project: Project): Promise<void> {
  for (const place of pathsIn(scratchRoot(project))) {
    const lock = tryLock({ dataDir: place });
    if (lock) await removeFolder(contentsPath(place)).finally(() => lock.release());
  }
}

function scratchRoot({ stateDir }: Project): string {
  return join(stateDir, 'lab');
}

/** The contents lie beside the lock's file, which is never deleted. */
function contentsPath(place: string): string {
  return join(place, 'bench');
}

/** Returns the team with the job's model, and with no fallback: another agent's work would be counted as this one's. */
export function withJobModel(job: Pick<ExperimentJob, 'agent' | 'model'>, team: Team): Team {
  const chosen = agentOf(team, job.agent);
  const modelOf = (agent: typeof chosen): string | null => (agent === chosen ? job.model : null) ?? agent.model;
  return { ...team, agents: team.agents.map((agent) => ({ ...agent, model: modelOf(agent), fallback: null })) };
}

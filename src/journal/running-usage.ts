import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { AgentRun } from '../core/schema/outcome.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';

const RunningUsage = z.object({ jobId: z.string(), runs: z.array(AgentRun) });

/** The journal learns of a job's runs at its end, so this file keeps what they have used in case the daemon dies first. */
export function saveRunningUsage(project: Project, jobId: string, runs: AgentRun[]): void {
  try {
    replaceFile(usagePath(project), JSON.stringify({ jobId, runs }));
  } catch {
    // A full disk must not end a run that is being paid for.
  }
}

/** The job may have used more after the file was last written. */
export function readRunningUsage(project: Project, jobId: string): AgentRun[] {
  const saved = RunningUsage.safeParse(parseObject(readIfPresent(usagePath(project)) ?? '')).data;
  return saved?.jobId === jobId ? saved.runs.map((run) => ({ ...run, usage: { ...run.usage, partial: true } })) : [];
}

export function removeRunningUsage(project: Project): void {
  rmSync(usagePath(project), { force: true });
}

function usagePath(project: Project): string {
  return join(project.stateDir, 'usage.json');
}

import type { Project } from '../files/project.ts';
import { jobLogPath, type LoggedActivity } from './job-log.ts';
import { linesOf } from './lines.ts';
import { onChange } from './read.ts';

/** Returns a function that gives the lines that a job's log has gained since it was last called. */
export function logReader(project: Project, jobId: string, kind: 'jsonl' | 'raw'): () => string[] {
  let offset = 0;
  return () => {
    const lines = [...linesOf(jobLogPath(project, jobId, kind), offset)];
    offset = lines.at(-1)?.end ?? offset;
    return lines.map(({ text }) => text);
  };
}

/** Calls back with a job's activity from its start. The function it returns reads what is left, and stops. */
export function followActivity(
  project: Project,
  jobId: string,
  onActivity: (activity: LoggedActivity) => void,
): () => void {
  const read = logReader(project, jobId, 'jsonl');
  const pass = (): void => {
    for (const line of read()) onActivity(JSON.parse(line));
  };
  const stop = onChange(jobLogPath(project, jobId, 'jsonl'), pass);
  return () => {
    stop();
    pass();
  };
}

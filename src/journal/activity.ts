import { parseObject } from '../core/json.ts';
import type { Project } from '../files/project.ts';
import { jobLogPath, type LoggedActivity } from './job-log.ts';
import { readBlocks } from './lines.ts';
import { onChange } from './read.ts';

const ANSWER_KEYS = ['status', 'summary', 'findings', 'features', 'verification', 'usage'];

/** An agent's closing JSON is for ctxd, which tells the outcome in words. */
export function isAnswer(text: string): boolean {
  const answer = text.startsWith('{') ? parseObject(text) : null;
  return answer !== null && ANSWER_KEYS.some((key) => key in answer);
}

/** Reads a job's log as it grows. Each read gives the whole lines that were added since the last, a block at a time. */
export class LogReader {
  readonly path: string;
  private offset = 0;

  constructor(
    project: Project,
    readonly jobId: string,
    kind: 'jsonl' | 'raw',
  ) {
    this.path = jobLogPath(project, jobId, kind);
  }

  *readText(): Generator<string> {
    for (const block of readBlocks(this.path, this.offset)) {
      this.offset += block.length;
      yield block.toString();
    }
  }

  *readActivity(): Generator<LoggedActivity[]> {
    for (const text of this.readText())
      yield text
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
  }

  /** An agent's stream need not end with a newline, so this gives the rest once its job is over. */
  *readUnendedLine(): Generator<string> {
    for (const block of readBlocks(this.path, this.offset, { unended: true })) {
      this.offset += block.length;
      yield block.toString().replace(/(?<!\n)$/, '\n');
    }
  }
}

/** Passes on the activity of one job at a time, each from its start. */
export class ActivityFollower {
  private current: { jobId: string; stop(): void } | null = null;

  constructor(
    private readonly project: Project,
    private readonly onActivity: (activity: LoggedActivity) => void,
  ) {}

  /** Turns to this job, or to none, after reading what is left of the last. Returns whether that was a change. */
  follow(jobId?: string): boolean {
    if (this.current?.jobId === jobId) return false;
    this.current?.stop();
    this.current = jobId === undefined ? null : { jobId, stop: this.watch(jobId) };
    return true;
  }

  private watch(jobId: string): () => void {
    const log = new LogReader(this.project, jobId, 'jsonl');
    const read = (): void => {
      for (const batch of log.readActivity()) for (const activity of batch) this.onActivity(activity);
    };
    const stop = onChange(log.path, read);
    return () => {
      stop();
      read();
    };
  }
}

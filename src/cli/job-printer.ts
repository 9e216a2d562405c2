import type { Entry, EventOf } from '../core/events.ts';
import type { Activity } from '../core/job.ts';
import { localTime } from '../core/narrate.ts';
import { duration, oneLine, plain } from '../core/text.ts';
import type { Project } from '../files/project.ts';
import { logReader } from '../journal/activity.ts';
import { jobLogPath, type LoggedActivity } from '../journal/job-log.ts';
import { onChange } from '../journal/read.ts';
import { print, printExactly } from './output.ts';

/** Prints one job's log after another, and can keep up with the last as it grows. */
export class JobPrinter {
  private current: { path: string; read(): string[] } | null = null;
  private following = false;
  private stopWatching = (): void => {};
  private midLine = false;

  constructor(
    private readonly project: Project,
    private readonly kind: 'jsonl' | 'raw',
  ) {}

  show({ jobId, at, featureId, errandId, task, agent, attempt }: Entry & EventOf<'job_started'>): void {
    this.catchUp();
    this.current = {
      path: jobLogPath(this.project, jobId, this.kind),
      read: logReader(this.project, jobId, this.kind),
    };
    const title = [featureId ?? errandId, task, agent && `by ${agent}`, attempt && `(attempt ${attempt})`]
      .filter(Boolean)
      .join(' ');
    if (this.kind === 'jsonl') this.line(`── ${localTime(at)}  ${title}`);
    this.catchUp();
    if (this.following) this.follow();
  }

  follow(): void {
    this.following = true;
    this.stopWatching();
    if (this.current) this.stopWatching = onChange(this.current.path, () => this.catchUp());
  }

  activityOf(jobId: string): LoggedActivity[] {
    return logReader(this.project, jobId, 'jsonl')().map((line) => JSON.parse(line));
  }

  private catchUp(): void {
    for (const line of this.current?.read() ?? []) {
      if (this.kind === 'raw') printExactly(`${line}\n`);
      else this.write(JSON.parse(line));
    }
  }

  private write(activity: Activity): void {
    if (activity.type !== 'output') {
      this.line(activityText(activity));
      return;
    }
    process.stdout.write(plain(activity.text));
    this.midLine = !activity.text.endsWith('\n');
  }

  private line(text: string): void {
    print(this.midLine ? `\n${text}` : text);
    this.midLine = false;
  }
}

export function activityText(activity: Activity): string {
  switch (activity.type) {
    case 'tool':
      return `> ${activity.name} ${oneLine(activity.detail, 300)}`;
    case 'check':
      return `$ ${oneLine(activity.command, 300)}  [${activity.stage}]`;
    case 'checked':
      return `${activity.red === null ? 'green' : `red: ${activity.red}`} (${duration(activity.durationMs)})`;
    default:
      return activity.text.trimEnd();
  }
}

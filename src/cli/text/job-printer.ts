import { findingText } from '../../core/findings.ts';
import type { Entry, EventOf } from '../../core/schema/events.ts';
import type { Activity } from '../../core/schema/job.ts';
import { oneLine, plain } from '../../core/text.ts';
import { localTime, narrate } from '../../core/view/narrate.ts';
import type { Project } from '../../files/project.ts';
import { readIfPresent } from '../../files/read.ts';
import { logReader } from '../../journal/activity.ts';
import { jobLogPath } from '../../journal/job-log.ts';
import { onChange } from '../../journal/read.ts';
import { wrapped } from '../terminal/layout.ts';
import { paint, printExactly } from '../terminal/output.ts';
import { activityText, GUTTER, outputText } from './activity.ts';

type JobStart = Entry & EventOf<'job_started'>;

/** Given `columns`, as by a terminal, sentences break at spaces. A check's own output is left as it is. */
interface Sink {
  write(text: string): unknown;
  columns?: number;
}

/** Prints one job's log after another, each with how it ended, and can keep up with the last as it grows. */
export class JobPrinter {
  private current: { jobId: string; read(): string[] } | null = null;
  private following = false;
  private stopWatching = (): void => {};
  private midLine = false;

  constructor(
    private readonly project: Project,
    private readonly kind: 'jsonl' | 'raw',
    private readonly sink: Sink = process.stdout,
  ) {}

  /** Takes the journal's entries in order. It prints the jobs whose start it is given, and ignores the rest. */
  take(entry: Entry): void {
    if (entry.type === 'job_started') this.begin(entry);
    else if (entry.type === 'job_finished' || entry.type === 'job_abandoned') this.end(entry);
  }

  follow(): void {
    this.following = true;
    this.stopWatching();
    if (!this.current) return;
    this.stopWatching = onChange(jobLogPath(this.project, this.current.jobId, this.kind), () => this.catchUp());
  }

  private begin(job: JobStart): void {
    const gap = this.current ? '\n' : '';
    this.current = { jobId: job.jobId, read: logReader(this.project, job.jobId, this.kind) };
    if (this.kind === 'jsonl') this.line(`${gap}${paint.dim(`── ${localTime(job.at)}`)}  ${paint.bold(titleOf(job))}`);
    this.catchUp();
    if (this.following) this.follow();
  }

  private end(entry: Entry & EventOf<'job_finished' | 'job_abandoned'>): void {
    if (entry.jobId !== this.current?.jobId) return;
    this.catchUp();
    if (this.kind === 'raw') this.printUnendedLine(entry.jobId);
    else this.showOutcome(entry);
  }

  /** The reader gives only whole lines, and a stream need not end with one. */
  private printUnendedLine(jobId: string): void {
    const stream = readIfPresent(jobLogPath(this.project, jobId, 'raw')) ?? '';
    const rest = stream.slice(stream.lastIndexOf('\n') + 1);
    if (rest) printExactly(`${rest}\n`);
  }

  private showOutcome(entry: Entry): void {
    const narration = narrate(entry);
    if (narration) this.line(paint.magenta(`= ${narration.text}`));
    if (entry.type !== 'job_finished' || entry.outcome.type !== 'reviewed') return;
    for (const finding of entry.outcome.findings) this.line(plain(findingText(finding)));
  }

  private catchUp(): void {
    for (const line of this.current?.read() ?? []) {
      if (this.kind === 'raw') printExactly(`${line}\n`);
      else this.show(JSON.parse(line));
    }
  }

  private show(activity: Activity): void {
    if (activity.type !== 'output') {
      this.line(activityText(activity));
      return;
    }
    const text = outputText(activity.text);
    if (text === '') return;
    this.sink.write((this.midLine ? '' : GUTTER) + text.replace(/\n(?!$)/g, `\n${GUTTER}`));
    this.midLine = !text.endsWith('\n');
  }

  private line(text: string): void {
    if (text === '') return;
    const { columns } = this.sink;
    const rows = columns ? text.split('\n').flatMap((line) => wrapped(line, columns)) : [text];
    this.sink.write(`${this.midLine ? '\n' : ''}${rows.join('\n')}\n`);
    this.midLine = false;
  }
}

/** The entries to hand to a printer, where `wanted` picks the jobs. Landing prints nothing. */
export function ofJobs(entries: Entry[], wanted: (job: JobStart) => boolean = () => true): Entry[] {
  return entries.filter((entry) => entry.type !== 'job_started' || (entry.task !== 'land' && wanted(entry)));
}

function titleOf({ featureId, errandId, task, agent, attempt }: JobStart): string {
  const words = [featureId ?? errandId, task, agent && `by ${oneLine(agent)}`, attempt && `(attempt ${attempt})`];
  return words.filter(Boolean).join(' ');
}

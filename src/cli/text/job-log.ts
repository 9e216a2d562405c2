import { findingText } from '../../core/findings.ts';
import type { Entry, EventOf } from '../../core/schema/events.ts';
import type { Activity } from '../../core/schema/job.ts';
import { oneLine, plain } from '../../core/text.ts';
import { localTime, narrate } from '../../core/view/narrate.ts';
import type { Project } from '../../files/project.ts';
import { LogReader } from '../../journal/activity.ts';
import { wrapped } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';
import { activityText, GUTTER, outputText } from './activity.ts';

type JobStart = Entry & EventOf<'job_started'>;

/** Turns one job's log after another into text, a piece at a time, so that no log is ever in memory whole. */
export class JobLogText {
  /** Only the job that started last has its log open. */
  log: LogReader | null = null;
  private midLine = false;

  /** Given `columns`, as by a terminal, sentences break at spaces. A check's own output is left as it is. */
  constructor(
    private readonly project: Project,
    private readonly kind: 'jsonl' | 'raw',
    private readonly screen: { columns?: number } = {},
  ) {}

  /** Takes the journal's entries in order. It gives the jobs whose start is among them, and ignores the rest. */
  *read(entries: Entry[]): Generator<string> {
    for (const entry of entries) {
      if (entry.type === 'job_started') yield* this.begin(entry);
      else if (entry.type === 'job_finished' || entry.type === 'job_abandoned') yield* this.end(entry);
    }
    yield* this.catchUp();
  }

  private *begin(job: JobStart): Generator<string> {
    yield* this.catchUp();
    const gap = this.log ? '\n' : '';
    this.log = new LogReader(this.project, job.jobId, this.kind);
    if (this.kind === 'jsonl')
      yield this.line(`${gap}${paint.dim(`── ${localTime(job.at)}`)}  ${paint.bold(title(job))}`);
  }

  private *end(entry: Entry & EventOf<'job_finished' | 'job_abandoned'>): Generator<string> {
    if (entry.jobId !== this.log?.jobId) return;
    yield* this.catchUp();
    if (this.kind === 'raw') {
      yield* this.log.readUnendedLine();
      return;
    }
    const narration = narrate(entry);
    if (narration) yield this.line(paint.magenta(`= ${narration.text}`));
    if (entry.type !== 'job_finished' || entry.outcome.type !== 'reviewed') return;
    for (const finding of entry.outcome.findings) yield this.line(plain(findingText(finding)));
  }

  private *catchUp(): Generator<string> {
    if (!this.log) return;
    if (this.kind === 'raw') yield* this.log.readText();
    else for (const batch of this.log.readActivity()) yield batch.map((activity) => this.describe(activity)).join('');
  }

  private describe(activity: Activity): string {
    if (activity.type !== 'output') return this.line(activityText(activity));
    const text = outputText(activity.text);
    if (text === '') return '';
    const start = this.midLine ? '' : GUTTER;
    this.midLine = !text.endsWith('\n');
    return start + text.replace(/\n(?!$)/g, `\n${GUTTER}`);
  }

  private line(text: string): string {
    if (text === '') return '';
    const { columns } = this.screen;
    const rows = columns ? text.split('\n').flatMap((line) => wrapped(line, columns)) : [text];
    const start = this.midLine ? '\n' : '';
    this.midLine = false;
    return `${start}${rows.join('\n')}\n`;
  }
}

/** Keeps the entries for the jobs that `wanted` picks. Landing has no log, so it is left out. */
export function selectJobs(entries: Entry[], wanted: (job: JobStart) => boolean = () => true): Entry[] {
  return entries.filter((entry) => entry.type !== 'job_started' || (entry.task !== 'land' && wanted(entry)));
}

function title({ featureId, errandId, task, agent, attempt }: JobStart): string {
  const words = [featureId ?? errandId, task, agent && `by ${oneLine(agent)}`, attempt && `(attempt ${attempt})`];
  return words.filter(Boolean).join(' ');
}

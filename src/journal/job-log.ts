import { appendFileSync, closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { LIMITS, MB } from '../core/limits.ts';
import type { Redactor } from '../core/redact.ts';
import type { Activity } from '../core/schema/job.ts';
import type { Project } from '../files/project.ts';

export type LoggedActivity = Activity & { at: string };

/** `jsonl` holds the job's activity, one object a line. `raw` holds its agent's own stream. */
export function jobLogPath(project: Project, jobId: string, kind: 'jsonl' | 'raw'): string {
  return join(project.dataDir, 'logs', `${jobId}.${kind}`);
}

/** Writes one job's logs, without secrets and no longer than the limit. */
export class JobLog {
  private readonly activity: CappedFile;
  private readonly stream: CappedFile;
  private readonly decoder = new StringDecoder();
  private readonly held = { raw: '', output: '' };

  constructor(
    project: Project,
    jobId: string,
    private readonly redactor: Redactor,
  ) {
    const capped = `The log is cut off here, at its limit of ${LIMITS.logBytes / MB} MB.`;
    this.activity = new CappedFile(jobLogPath(project, jobId, 'jsonl'), () => line({ type: 'progress', text: capped }));
    this.stream = new CappedFile(jobLogPath(project, jobId, 'raw'), () => `\n${capped}\n`);
  }

  report(activity: Activity): void {
    if (this.activity.full) return;
    if (activity.type === 'output') this.writeOutput(this.release('output', activity.text));
    else {
      this.flushOutput();
      this.activity.write(line(this.redactor.prose(activity)));
    }
  }

  raw(chunk: Buffer): void {
    if (!this.stream.full) this.stream.write(this.release('raw', this.decoder.write(chunk)));
  }

  close(): void {
    this.flushOutput();
    this.stream.write(this.held.raw);
    this.activity.close();
    this.stream.close();
  }

  private release(stream: 'raw' | 'output', text: string): string {
    const [safe, held] = this.redactor.chunk(this.held[stream] + text);
    this.held[stream] = held;
    return safe;
  }

  private flushOutput(): void {
    this.writeOutput(this.held.output);
    this.held.output = '';
  }

  private writeOutput(text: string): void {
    if (text !== '') this.activity.write(line({ type: 'output', text }));
  }
}

function line(activity: Activity): string {
  return `${JSON.stringify({ at: new Date().toISOString(), ...activity })}\n`;
}

class CappedFile {
  full = false;
  private descriptor: number | null = null;
  private bytes = 0;

  constructor(
    private readonly path: string,
    private readonly notice: () => string,
  ) {}

  write(text: string): void {
    if (this.full || text === '') return;
    this.bytes += Buffer.byteLength(text);
    this.full = this.bytes > LIMITS.logBytes;
    try {
      // Not recursive, which would make the old place of a moved repository again.
      if (this.descriptor === null && !existsSync(dirname(this.path))) mkdirSync(dirname(this.path));
      this.descriptor ??= openSync(this.path, 'a', 0o600);
      appendFileSync(this.descriptor, this.full ? this.notice() : text);
    } catch {
      // A full disk costs the log, not the job.
      this.full = true;
    }
  }

  close(): void {
    if (this.descriptor !== null) closeSync(this.descriptor);
    this.full = true;
  }
}

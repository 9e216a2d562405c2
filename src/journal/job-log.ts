import { appendFileSync, closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { LIMITS, MB } from '../core/limits.ts';
import type { Redactor } from '../core/redact.ts';
import type { Activity } from '../core/schema/job.ts';
import type { Project } from '../files/project.ts';

export type LoggedActivity = Activity & { at: string };

/** `jsonl` holds the job's activity, one object a line. `raw` holds its agent's own stream. */
type LogKind = 'jsonl' | 'raw';

/** Where a job's logs go. */
export interface LogSink {
  write(kind: LogKind, text: string): void;
  close(): void | Promise<void>;
}

const CUT_OFF = `The log is cut off here, at its limit of ${LIMITS.logBytes / MB} MB.`;
const BATCH_MS = 200;

export function jobLogPath(project: Project, jobId: string, kind: LogKind): string {
  return join(project.dataDir, 'logs', `${jobId}.${kind}`);
}

/** Writes one job's logs, without secrets and no longer than the limit. */
export class JobLog {
  private readonly room: Record<LogKind, number> = { jsonl: LIMITS.logBytes, raw: LIMITS.logBytes };
  private readonly decoder = new StringDecoder();
  /** The end of each stream is held back while it may be the start of a secret. */
  private readonly held = { raw: '', output: '' };

  constructor(
    private readonly sink: LogSink,
    private readonly redactor: Redactor,
  ) {}

  report(activity: Activity): void {
    if (this.room.jsonl < 0) return;
    if (activity.type === 'output') this.writeOutput(this.release('output', activity.text));
    else {
      this.flushOutput();
      this.write('jsonl', toLine(this.redactor.prose(activity)));
    }
  }

  raw(chunk: Buffer): void {
    if (this.room.raw >= 0) this.write('raw', this.release('raw', this.decoder.write(chunk)));
  }

  async close(): Promise<void> {
    this.flushOutput();
    this.write('raw', this.held.raw);
    this.room.jsonl = this.room.raw = -1;
    await this.sink.close();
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
    if (text !== '') this.write('jsonl', toLine({ type: 'output', text }));
  }

  private write(kind: LogKind, text: string): void {
    if (this.room[kind] < 0 || text === '') return;
    this.room[kind] -= Buffer.byteLength(text);
    try {
      if (this.room[kind] >= 0) this.sink.write(kind, text);
      else this.sink.write(kind, kind === 'raw' ? `\n${CUT_OFF}\n` : toLine({ type: 'progress', text: CUT_OFF }));
    } catch {
      // A full disk costs the log, not the job.
      this.room[kind] = -1;
    }
  }
}

/** Appends to the job's files in this repository. */
export function fileSink(project: Project, jobId: string): LogSink {
  const descriptors: Partial<Record<LogKind, number>> = {};
  const open = (path: string): number => {
    // A recursive mkdir would make the old place of a moved repository again.
    if (!existsSync(dirname(path))) mkdirSync(dirname(path));
    return openSync(path, 'a', 0o600);
  };
  return {
    write(kind, text) {
      descriptors[kind] ??= open(jobLogPath(project, jobId, kind));
      appendFileSync(descriptors[kind], text);
    },
    close() {
      for (const descriptor of Object.values(descriptors)) closeSync(descriptor);
    },
  };
}

/** Sends a remote job's logs to its daemon in batches. */
export function forwardingSink(send: (batch: Record<LogKind, string>) => Promise<void>): LogSink {
  let batch = { jsonl: '', raw: '' };
  let timer: NodeJS.Timeout | undefined;
  const flush = async (): Promise<void> => {
    if (!timer) return;
    clearTimeout(timer);
    const full = batch;
    [batch, timer] = [{ jsonl: '', raw: '' }, undefined];
    await send(full);
  };
  return {
    write(kind, text) {
      batch[kind] += text;
      timer ??= setTimeout(flush, BATCH_MS);
    },
    close: flush,
  };
}

function toLine(activity: Activity): string {
  return `${JSON.stringify({ at: new Date().toISOString(), ...activity })}\n`;
}

import { isUtf8 } from 'node:buffer';
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { LIMITS, MB } from '../core/limits.ts';
import type { Redactor } from '../core/redact.ts';
import type { Activity } from '../core/schema/job.ts';
import { count } from '../core/text.ts';
import type { Project } from '../files/project.ts';

export type LoggedActivity = Activity & { at: string };

/** `jsonl` holds the job's activity, one object a line. `raw` holds its agent's own stream. */
type LogKind = 'jsonl' | 'raw';

export interface LogSink {
  write(kind: LogKind, text: string): void;
  /** Stores a file that a check left in CTXD_ARTIFACTS. */
  keep?(name: string, bytes: Buffer): void;
  close(): void | Promise<void>;
}

const CUT_OFF = `The log is cut off here, at its limit of ${LIMITS.logBytes / MB} MB.`;
/** A name from a remote worker must not lead out of the job's folder. */
const LEAVES_FOLDER = /(^|\/)\.\.(\/|$)/;
const BATCH_MS = 200;

export function jobLogPath(project: Project, jobId: string, kind: LogKind | 'artifacts'): string {
  return join(project.dataDir, 'logs', `${jobId}.${kind}`);
}

/** Writes one job's logs, without secrets and no longer than the limit. */
export class JobLog {
  private readonly room: Record<LogKind, number> = { jsonl: LIMITS.logBytes, raw: LIMITS.logBytes };
  private readonly decoder = new StringDecoder();
  /** The end of each stream is held back while it may be the start of a secret. */
  private readonly held = { raw: '', output: '' };
  private readonly kept = { checks: 0, files: 0, bytes: 0 };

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

  /** Keeps as many of one check's files as the job has room for, in a numbered folder, and returns their new names. */
  keepArtifacts(files: readonly { name: string; path: string; bytes: number }[]): string[] {
    if (files.length === 0) return [];
    const folder = ++this.kept.checks;
    const names = files.flatMap(({ name, path, bytes }) => {
      const keptName = `${folder}/${name}`;
      return this.keepArtifact(keptName, bytes, () => readFileSync(path)) ? [keptName] : [];
    });
    if (names.length < files.length) {
      const limits = `${LIMITS.artifacts} files and ${LIMITS.artifactBytes / MB} MB`;
      this.report({
        type: 'progress',
        text: `${count(files.length - names.length, 'artifact')} not kept. A job keeps at most ${limits}.`,
      });
    }
    return names;
  }

  /** Tells whether the file was kept. Text loses its secrets, as a log does. */
  keepArtifact(name: string, size: number, read: () => Buffer): boolean {
    const hasRoom = this.kept.files < LIMITS.artifacts && this.kept.bytes + size <= LIMITS.artifactBytes;
    if (!this.sink.keep || !hasRoom || LEAVES_FOLDER.test(name)) return false;
    try {
      const bytes = read();
      this.sink.keep(name, isUtf8(bytes) ? Buffer.from(this.redactor.chunk(bytes.toString()).join('')) : bytes);
    } catch {
      // An unreadable file or a full disk costs the artifact, not the job.
      return false;
    }
    this.kept.files++;
    this.kept.bytes += size;
    return true;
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
    keep(name, bytes) {
      if (!existsSync(project.dataDir)) throw new Error(`${project.dataDir} has moved.`);
      const path = join(jobLogPath(project, jobId, 'artifacts'), name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, bytes, { mode: 0o600 });
    },
    close() {
      for (const descriptor of Object.values(descriptors)) closeSync(descriptor);
    },
  };
}

type Batch = Record<LogKind, string> & { artifacts?: { name: string; base64: string }[] };

/** Sends a remote job's logs to its daemon in batches. */
export function forwardingSink(send: (batch: Batch) => Promise<void>): LogSink {
  let batch: Batch = { jsonl: '', raw: '' };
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
    keep(name, bytes) {
      batch.artifacts = [...(batch.artifacts ?? []), { name, base64: bytes.toString('base64') }];
      timer ??= setTimeout(flush, BATCH_MS);
    },
    close: flush,
  };
}

function toLine(activity: Activity): string {
  return `${JSON.stringify({ at: new Date().toISOString(), ...activity })}\n`;
}

import { StringDecoder } from 'node:string_decoder';
import { LIMITS } from '../../core/limits.ts';
import type { Redactor } from '../../core/redact.ts';
import type { Activity } from '../../core/schema/job.ts';

const BATCH_MS = 200;

/** Sends a remote job's log to its daemon in batches, without this machine's secrets and no more than a log can hold. */
export class LogForwarder {
  private activity: Activity[] = [];
  private readonly held = { raw: '', output: '' };
  private readonly decoder = new StringDecoder();
  private size = 0;
  private timer: NodeJS.Timeout | null = null;

  constructor(
    private readonly send: (batch: object) => Promise<void>,
    private readonly redactor: Redactor,
  ) {}

  report(activity: Activity): void {
    if (!this.admits('text' in activity ? activity.text.length : 100)) return;
    if (activity.type === 'output') this.held.output += activity.text;
    else {
      this.takeOutput(true);
      this.activity.push(this.redactor.prose(activity));
    }
  }

  raw(chunk: Buffer): void {
    if (this.admits(chunk.length)) this.held.raw += this.decoder.write(chunk);
  }

  /** Until the end, text that may be the start of a secret is held back. */
  async flush(atEnd = true): Promise<void> {
    clearTimeout(this.timer ?? undefined);
    this.timer = null;
    this.takeOutput(atEnd);
    const batch = { activity: this.activity, raw: this.take('raw', atEnd) };
    this.activity = [];
    if (batch.activity.length > 0 || batch.raw !== '') await this.send(batch);
  }

  private admits(size: number): boolean {
    if (this.size > LIMITS.logBytes) return false;
    this.size += size;
    this.timer ??= setTimeout(() => this.flush(false), BATCH_MS);
    return true;
  }

  private takeOutput(all: boolean): void {
    const text = this.take('output', all);
    if (text !== '') this.activity.push({ type: 'output', text });
  }

  private take(stream: 'raw' | 'output', all: boolean): string {
    const [safe, rest] = this.redactor.chunk(this.held[stream]);
    this.held[stream] = all ? '' : rest;
    return all ? safe + rest : safe;
  }
}

import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { MB } from '../core/limits.ts';
import { TailBuffer } from '../process/buffers.ts';
import type { Listener } from './adapter.ts';

/** A longer answer, event or measured text is not read. */
export const MESSAGE_BYTES = 4 * MB;

const LOG_LINE_BYTES = 16 * 1024;
const NEWLINE = 0x0a;

/** Splits a stream into lines. One that is longer than `maxBytes` is dropped as it passes. */
export class Lines {
  private readonly line: TailBuffer;
  private inLine = false;

  /** With `opener`, a line starts at that text, and whatever lies before it is skipped in one search. */
  constructor(
    private readonly onLine: (line: string) => void,
    maxBytes: number,
    private readonly opener?: string,
  ) {
    this.line = new TailBuffer(maxBytes);
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      if (!this.inLine && this.opener) start = chunk.indexOf(this.opener, start);
      if (start < 0) return;
      const end = chunk.indexOf(NEWLINE, start);
      this.inLine = true;
      if (!this.line.overflowed) this.line.push(chunk.subarray(start, end < 0 ? undefined : end));
      if (end < 0) return;
      this.flush();
      start = end + 1;
    }
  }

  flush(): void {
    if (this.inLine && !this.line.overflowed) this.onLine(this.line.text());
    this.line.clear();
    this.inLine = false;
  }
}

/** Listens to one JSON event a line. Events that the schema does not know are ignored: CLIs add new ones weekly. */
export function jsonEvents<Event>(schema: z.ZodType<Event>, onEvent: (event: Event) => void): Listener {
  const onLine = (line: string): void => {
    // Both checks come first because building an error costs many times more, which tells in a flood.
    const value = line.trimEnd().endsWith('}') && parseObject(line);
    if (value && z.validate(schema, value)) onEvent(schema.parse(value));
  };
  const lines = new Lines(onLine, MESSAGE_BYTES, '{');
  return { stdout: (chunk) => lines.push(chunk), close: () => lines.flush() };
}

/** Listens to a log for `opener`, and hands on the rest of each line that has it. */
export function logLines(opener: string, onLine: (line: string) => void): (chunk: Buffer) => void {
  const lines = new Lines(onLine, LOG_LINE_BYTES, opener);
  return (chunk) => lines.push(chunk);
}

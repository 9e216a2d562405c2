import { appendFileSync, closeSync, fstatSync, fsyncSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod';
import { parseObject } from '../core/json.ts';

import { linesOf } from './lines.ts';

/** A record has been paid for, so it is on disk before anything else happens. */
export function appendRecord(path: string, record: object): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, 'a+');
  try {
    appendFileSync(descriptor, `${endsMidLine(descriptor) ? '\n' : ''}${JSON.stringify(record)}\n`);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A line that a crash cut short is passed over. */
export function* readRecords<Schema extends z.ZodType>(path: string, schema: Schema): Generator<z.output<Schema>> {
  for (const { text } of linesOf(path)) {
    const record = schema.safeParse(parseObject(text));
    if (record.success) yield record.data;
  }
}

function endsMidLine(descriptor: number): boolean {
  const { size } = fstatSync(descriptor);
  const last = Buffer.from('\n');
  if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
  return last.toString() !== '\n';
}

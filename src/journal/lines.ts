import { closeSync, openSync, readSync } from 'node:fs';
import { hasCode } from '../core/errors.ts';

const CHUNK_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

/** The complete lines of a file from a byte offset on, each with the offset after it. A missing file has none. */
export function* linesOf(path: string, from = 0): Generator<{ text: string; end: number }> {
  let descriptor: number;
  try {
    descriptor = openSync(path, 'r');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return;
    throw error;
  }
  try {
    let pending = Buffer.alloc(0);
    let offset = from;
    for (;;) {
      // Doubling keeps one very long line linear.
      const chunk = Buffer.allocUnsafe(Math.max(CHUNK_BYTES, pending.length));
      const size = readSync(descriptor, chunk, 0, chunk.length, offset + pending.length);
      if (size === 0) return;
      const bytes = Buffer.concat([pending, chunk.subarray(0, size)]);
      let start = 0;
      for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
        yield { text: bytes.toString('utf8', start, end), end: offset + end + 1 };
        start = end + 1;
      }
      offset += start;
      pending = bytes.subarray(start);
    }
  } finally {
    closeSync(descriptor);
  }
}

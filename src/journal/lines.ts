import { closeSync, openSync, readSync } from 'node:fs';
import { hasCode } from '../core/errors.ts';

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** Reads the complete lines of a file from a byte offset on, each with the offset after it. A missing file has none. */
export function* linesOf(path: string, from = 0): Generator<{ text: string; end: number }> {
  let offset = from;
  for (const block of readBlocks(path, from)) {
    for (let start = 0, end = 0; start < block.length; start = end + 1) {
      end = block.indexOf(NEWLINE, start);
      yield { text: block.toString('utf8', start, end), end: offset + end + 1 };
    }
    offset += block.length;
  }
}

/** Gives a file from a byte offset on, in blocks that end with a newline. With `unended`, what follows the last comes too. */
export function* readBlocks(path: string, from: number, { unended = false } = {}): Generator<Buffer> {
  let descriptor: number;
  try {
    descriptor = openSync(path, 'r');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return;
    throw error;
  }
  try {
    let offset = from;
    let length = CHUNK_BYTES;
    for (;;) {
      const chunk = Buffer.allocUnsafe(length);
      const size = readSync(descriptor, chunk, 0, length, offset);
      const end = chunk.subarray(0, size).lastIndexOf(NEWLINE) + 1;
      if (end > 0) yield chunk.subarray(0, end);
      else if (size < length) {
        if (unended && size > 0) yield chunk.subarray(0, size);
        return;
      }
      offset += end;
      // Doubling keeps one very long line linear.
      length = end > 0 ? CHUNK_BYTES : length * 2;
    }
  } finally {
    closeSync(descriptor);
  }
}

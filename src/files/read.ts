import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { hasCode, messageOf, UsageError } from '../core/errors.ts';
import { LIMITS, MB } from '../core/limits.ts';

const CHUNK_BYTES = 64 * 1024;

/** Returns the text of a file that a user handed to ctxd, with `\n` line ends and no BOM. */
export function readUserFile(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readWithinLimit(path);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const cause = hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error);
    throw new UsageError(`Cannot read ${path}: ${cause}. Check the path and run the command again.`);
  }
  return decode(bytes, path);
}

/** Reads a path as commands take it, where `-` is standard input. */
export async function readUserInput(path: string): Promise<string> {
  return path === '-' ? readUserStdin() : readUserFile(path);
}

/** Returns the text of one of ctxd's own files, or null if it is not there. */
export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

/** Reads another tool's settings. That tool goes on without a file that it cannot read, so null stands for one too. */
export function readIfReadable(path: string): string | null {
  try {
    return readIfPresent(path);
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM', 'EISDIR', 'ELOOP')) return null;
    throw error;
  }
}

/** A pipe or a device has no size to ask for, and may never end, so the bytes are counted as they come. */
function readWithinLimit(path: string): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunks: Buffer[] = [];
    let size = 0;
    for (let count = readSync(descriptor, chunk); count > 0; count = readSync(descriptor, chunk)) {
      size += count;
      assertSize(size, path);
      chunks.push(Buffer.from(chunk.subarray(0, count)));
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

async function readUserStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    assertSize(size, 'Standard input');
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks), 'Standard input');
}

function assertSize(bytes: number, name: string): void {
  if (bytes <= LIMITS.inputFileBytes) return;
  throw new UsageError(`${name} is larger than the limit of ${LIMITS.inputFileBytes / MB} MB. Split it up.`);
}

function decode(bytes: Buffer, name: string): string {
  try {
    return normalizeText(new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes));
  } catch {
    throw new UsageError(`${name} is not UTF-8 text. Save it as UTF-8 and run the command again.`);
  }
}

/** Windows editors save a BOM and CRLF line ends. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

import { createHash } from 'node:crypto';

/** The hash is in hexadecimal. Receipts, folder names and caches hold these, so the same content must always give the same one. */
export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Names plain data by its content, in the first `length` digits or in all. */
export function digestOf(value: unknown, length?: number): string {
  return sha256(JSON.stringify(value)).slice(0, length);
}

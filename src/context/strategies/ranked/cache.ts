import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { replaceFile } from '../../../files/write.ts';

/** This must rise when the same key would get another value, as after a change to terms, symbols or the screen. */
const VERSION = '2';
const CHECKSUM_BYTES = 20;
const LENGTH_BYTES = 4;
const NOTHING = Buffer.alloc(0);

/**
 * Returns a value for each key, computed only where the file lacks it. A key that `compute` leaves out gets an empty
 * value. The file keeps only the keys last asked for, so it never outgrows one commit. It is replaced whole and has a
 * checksum, so a second writer or damage costs only time.
 */
export async function loadOrCompute(
  file: string,
  keys: readonly string[],
  compute: (missing: ReadonlySet<string>) => Promise<Map<string, Buffer>>,
): Promise<Buffer[]> {
  const stored = load(file);
  const missing = new Set(keys.filter((key) => !stored.has(key)));
  const computed = missing.size > 0 ? await compute(missing) : null;
  const values = keys.map((key) => stored.get(key) ?? computed?.get(key) ?? NOTHING);
  if (computed) save(file, keys, values);
  return values;
}

/** The file holds a checksum, the values' length, the values, and then each key and its value's length as JSON. */
function save(file: string, keys: readonly string[], values: readonly Buffer[]): void {
  const lengths = values.map((value) => value.length);
  const table = Buffer.from(JSON.stringify({ keys, lengths }));
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES + LENGTH_BYTES), ...values, table]);
  bytes.writeUInt32LE(bytes.length - table.length, CHECKSUM_BYTES);
  checksumOf(bytes).copy(bytes);
  try {
    replaceFile(file, bytes);
  } catch {
    // A full or read-only disk makes the next run slow, not this one wrong.
  }
}

function load(file: string): Map<string, Buffer> {
  const stored = new Map<string, Buffer>();
  const bytes = readOrNothing(file);
  if (!checksumOf(bytes).equals(bytes.subarray(0, CHECKSUM_BYTES))) return stored;
  const table = bytes.toString('utf8', bytes.readUInt32LE(CHECKSUM_BYTES));
  const { keys, lengths } = JSON.parse(table) as { keys: string[]; lengths: number[] };
  let start = CHECKSUM_BYTES + LENGTH_BYTES;
  for (const [index, key] of keys.entries()) {
    const end = start + (lengths[index] ?? 0);
    stored.set(key, bytes.subarray(start, end));
    start = end;
  }
  return stored;
}

function readOrNothing(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch {
    return NOTHING;
  }
}

function checksumOf(bytes: Buffer): Buffer {
  return createHash('sha1').update(VERSION).update(bytes.subarray(CHECKSUM_BYTES)).digest();
}

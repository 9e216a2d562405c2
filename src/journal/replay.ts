import { statSync } from 'node:fs';
import * as z from 'zod';
import { CtxdError, messageOf } from '../core/errors.ts';
import { apply } from '../core/machine/apply.ts';
import { emptyState } from '../core/machine/state.ts';
import { type Entry, Event, Stamp } from '../core/schema/events.ts';
import { oneLine } from '../core/text.ts';
import { linesOf } from './lines.ts';
import { HEADER, type Loaded } from './read.ts';

const Header = z.object({ format: z.literal(HEADER.format), version: z.number() });

/**
 * Checks and folds the whole journal. A last write that a crash cut short was never acknowledged, and is left out of
 * `bytes`. Damage anywhere else is refused.
 */
export function replay(path: string): Loaded {
  const loaded: Loaded = { state: emptyState(), bytes: 0 };
  let write: Entry[] = [];
  let line = 0;
  for (const { text, end } of linesOf(path)) {
    line++;
    try {
      const value: unknown = JSON.parse(text);
      if (line === 1) assertReadable(Header.parse(value).version, path);
      else write.push(parseEntry(value, line - 1));
      if (write.at(-1)?.more) continue;
      for (const entry of write) apply(loaded.state, entry);
    } catch (error) {
      // After a power cut the end of a write may have reached the disk without its middle.
      if (error instanceof SyntaxError && line > 1 && end === statSync(path).size) break;
      throw error instanceof CtxdError ? error : damageError(path, line, error);
    }
    write = [];
    loaded.bytes = end;
  }
  return loaded;
}

function parseEntry(value: unknown, seq: number): Entry {
  const entry = Object.assign(Event.parse(value), Stamp.parse(value));
  if (entry.seq !== seq) throw new Error(`entry ${entry.seq} stands where ${seq} should`);
  return entry;
}

function assertReadable(version: number, path: string): void {
  if (version <= HEADER.version) return;
  throw new CtxdError(
    `${path} has format version ${version}, which is newer than this ctxd can read (${HEADER.version}). ` +
      'The file is unchanged. Upgrade ctxd.',
  );
}

function damageError(path: string, line: number, error: unknown): CtxdError {
  const cause = oneLine(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
  return new CtxdError(
    `The journal ${path} is damaged at line ${line}: ${cause}. The file is unchanged. ` +
      'Restore it from a backup, or keep a copy and cut it off before that line.',
  );
}

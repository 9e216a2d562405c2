import {
  appendFileSync,
  closeSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { CtxdError, messageOf } from '../core/errors.ts';
import { apply, copyOf } from '../core/machine/apply.ts';
import type { State } from '../core/machine/state.ts';
import type { Entry, Event } from '../core/schema/events.ts';
import type { Project } from '../files/project.ts';
import { syncToDisk } from '../files/write.ts';
import type { Lock } from './lock.ts';
import { HEADER, journalPath, type Loaded } from './read.ts';
import { loadState, saveSnapshot } from './snapshot.ts';

/** The open file is no longer the journal, so its writer has to stop. */
export class JournalGone extends CtxdError {}

/** The journal has one writer: it can only be opened with the lock, and closing it gives the lock back. */
export class Journal implements Loaded {
  state: State;
  bytes: number;
  private descriptor: number | null = null;
  /** The file's change time after the last write shows whether anything else has touched it. */
  private writtenAt: number | null = null;
  private touched = false;
  private readonly listeners: ((entry: Entry) => void)[] = [];

  private constructor(
    private readonly project: Project,
    private readonly lock: Lock,
    loaded: Loaded,
  ) {
    this.state = loaded.state;
    this.bytes = loaded.bytes;
  }

  static async open(project: Project, lock: Lock): Promise<Journal> {
    try {
      const loaded = await loadState(project);
      repair(journalPath(project), loaded.bytes);
      return new Journal(project, lock, loaded);
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** When it returns, all of the events are written. When it throws, none of them counts. */
  append(events: readonly Event[]): void {
    if (events.length === 0) return;
    const at = new Date().toISOString();
    const entries = events.map((event, index): Entry => {
      const more = index < events.length - 1 ? true : undefined;
      return { seq: this.state.seq + index + 1, at, ...event, more };
    });
    const next = copyOf(this.state);
    for (const entry of entries) apply(next, entry);
    this.write(this.bytes === 0 ? [HEADER, ...entries] : entries, !events.every(canWaitForDisk));
    this.state = next;
    for (const entry of entries) for (const listener of this.listeners) listener(entry);
  }

  /** Writes to a file that has lost its name would be acknowledged and never read. */
  assertInPlace(): void {
    if (this.bytes === 0) return;
    const path = journalPath(this.project);
    const file = statSync(path, { throwIfNoEntry: false });
    const isOurs = this.descriptor === null || file?.ino === fstatSync(this.descriptor).ino;
    if (file && isOurs && file.size >= this.bytes) return;
    throw new JournalGone(
      `${path} was moved, replaced or cut short while ctxd had it open. Run \`ctxd start\` again in the repository.`,
    );
  }

  onEntry(listener: (entry: Entry) => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    if (this.descriptor !== null) {
      // If something else wrote to the file, no snapshot may vouch for it.
      if (this.isOnlyOurs(this.descriptor)) saveSnapshot(this.project, this);
      closeSync(this.descriptor);
    }
    this.lock.release();
  }

  private isOnlyOurs(descriptor: number): boolean {
    const { ino, ctimeMs } = statSync(journalPath(this.project), { throwIfNoEntry: false }) ?? {};
    return !this.touched && ino === fstatSync(descriptor).ino && ctimeMs === this.writtenAt;
  }

  private write(lines: readonly object[], sync: boolean): void {
    const path = journalPath(this.project);
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    this.assertInPlace();
    try {
      this.descriptor ??= openSync(path, 'a', 0o600);
      const { size, ctimeMs } = fstatSync(this.descriptor);
      this.touched ||= this.writtenAt !== null && ctimeMs !== this.writtenAt;
      // Only the holder of the lock may write, so whatever else has been added does not count.
      if (size > this.bytes) ftruncateSync(this.descriptor, this.bytes);
      appendFileSync(this.descriptor, text);
      if (sync) fsyncSync(this.descriptor);
      this.writtenAt = fstatSync(this.descriptor).ctimeMs;
      if (this.bytes === 0) for (const folder of [this.project.dataDir, this.project.commonDir]) syncToDisk(folder);
    } catch (error) {
      // A write that only failed to sync is whole, and the next reader would count it.
      if (this.descriptor !== null) ftruncateSync(this.descriptor, this.bytes);
      throw new CtxdError(
        `Cannot write ${path}: ${messageOf(error)}. Nothing was changed. Free some space and try again.`,
      );
    }
    this.bytes += Buffer.byteLength(text);
  }
}

/** Cuts off a last write that was never finished. A copy is kept, in case it was damage that only looked like one. */
function repair(path: string, bytes: number): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= bytes) return;
  appendFileSync(`${path}.torn`, Buffer.concat([readFileSync(path).subarray(bytes), Buffer.from('\n')]), {
    mode: 0o600,
  });
  truncateSync(path, bytes);
}

/** A start that spends no money is simply made again if the power fails. The next write takes it to the disk. */
function canWaitForDisk(event: Event): boolean {
  return event.type === 'feature_started' || (event.type === 'job_started' && event.agent === null);
}

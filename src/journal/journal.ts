import { appendFileSync, closeSync, fstatSync, fsyncSync, ftruncateSync, openSync } from 'node:fs';
import { apply, draftOf } from '../core/apply.ts';
import { CtxdError, messageOf } from '../core/errors.ts';
import type { Entry, Event } from '../core/events.ts';
import type { State } from '../core/state.ts';
import type { Project } from '../files/project.ts';
import { syncToDisk } from '../files/write.ts';
import { HEADER, journalPath, type Loaded } from './format.ts';
import type { Lock } from './lock.ts';
import { loadState, saveSnapshot } from './snapshot.ts';

/** The one writer. It can only be opened with the lock, and closing it gives the lock back. */
export class Journal implements Loaded {
  state: State;
  bytes: number;
  private descriptor: number | null = null;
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
      return new Journal(project, lock, await loadState(project));
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** When it returns, all of the events are on disk. When it throws, none of them counts. */
  append(events: readonly Event[]): void {
    if (events.length === 0) return;
    const at = new Date().toISOString();
    const entries = events.map((event, index): Entry => {
      const more = index < events.length - 1 ? true : undefined;
      return { seq: this.state.seq + index + 1, at, ...event, more };
    });
    const next = draftOf(this.state);
    for (const entry of entries) apply(next, entry);
    this.write(this.bytes === 0 ? [HEADER, ...entries] : entries);
    this.state = next;
    for (const entry of entries) for (const listener of this.listeners) listener(entry);
  }

  onEntry(listener: (entry: Entry) => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    if (this.descriptor !== null) {
      // If something else wrote to the file, no snapshot may vouch for it.
      if (fstatSync(this.descriptor).size === this.bytes) saveSnapshot(this.project, this);
      closeSync(this.descriptor);
    }
    this.lock.release();
  }

  private write(lines: readonly object[]): void {
    const path = journalPath(this.project);
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    try {
      this.descriptor ??= openSync(path, 'a', 0o600);
      // Cuts off what a crash or a full disk left of an earlier write.
      if (fstatSync(this.descriptor).size > this.bytes) ftruncateSync(this.descriptor, this.bytes);
      appendFileSync(this.descriptor, text);
      fsyncSync(this.descriptor);
      if (this.bytes === 0) for (const folder of [this.project.dataDir, this.project.commonDir]) syncToDisk(folder);
    } catch (error) {
      throw new CtxdError(
        `Cannot write ${path}: ${messageOf(error)}. Nothing was changed. Free some space and try again.`,
      );
    }
    this.bytes += Buffer.byteLength(text);
  }
}

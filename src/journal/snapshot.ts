import { statSync } from 'node:fs';
import { join } from 'node:path';
import { emptyState, restored, type StoredState, stored } from '../core/machine/state.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { HEADER, journalPath, type Loaded } from './read.ts';

/** Raise `SHAPE` when `State` changes, so that older snapshots are replaced. */
const SHAPE = 16;

interface Snapshot {
  of: string;
  bytes: number;
  state: StoredState;
}

/**
 * Loads the state. The snapshot is only a cache: it counts while the journal has not been touched since, so damage is
 * never hidden behind it.
 */
export async function loadState(project: Project): Promise<Loaded> {
  const fingerprint = readFingerprint(project);
  if (fingerprint === null) return { state: emptyState(), bytes: 0 };
  const snapshot = readSnapshot(project);
  if (snapshot?.of === fingerprint) return { state: restored(snapshot.state), bytes: snapshot.bytes };
  // Replay is loaded late, because the schemas take longer to build than a snapshot takes to read.
  const { replay } = await import('./replay.ts');
  const loaded = replay(journalPath(project));
  saveSnapshot(project, loaded, fingerprint);
  return loaded;
}

export function saveSnapshot(project: Project, { state, bytes }: Loaded, fingerprint = readFingerprint(project)): void {
  // The repository has moved, and its old place must not be made again.
  if (fingerprint === null) return;
  try {
    replaceFile(snapshotPath(project), JSON.stringify({ of: fingerprint, bytes, state: stored(state) }));
  } catch {
    // On a full or read-only disk the next reader replays the journal instead.
  }
}

function readSnapshot(project: Project): Snapshot | null {
  try {
    return JSON.parse(readIfPresent(snapshotPath(project)) ?? 'null');
  } catch {
    return null;
  }
}

function readFingerprint(project: Project): string | null {
  const file = statSync(journalPath(project), { bigint: true, throwIfNoEntry: false });
  return file ? [HEADER.version, SHAPE, file.ino, file.size, file.ctimeNs].join(':') : null;
}

function snapshotPath(project: Project): string {
  return join(project.dataDir, 'snapshot.json');
}

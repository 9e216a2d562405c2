import { join } from 'node:path';
import type { State } from '../core/machine/state.ts';
import type { Project } from '../files/project.ts';

/** The journal's first line. Raise the version when an older ctxd would misread a new entry. */
export const HEADER = { format: 'ctxd-journal', version: 1 } as const;

export function journalPath(project: Project): string {
  return join(project.dataDir, 'journal.jsonl');
}

/** The state, and the length of the journal that it is the fold of. */
export interface Loaded {
  state: State;
  bytes: number;
}

import { existsSync, mkdirSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { State } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import type { Project } from '../files/project.ts';
import { linesOf } from './lines.ts';

/** The state is the fold of the journal's first `bytes`. */
export interface Loaded {
  state: State;
  bytes: number;
}

/** Some file systems, such as network ones, send no change events. */
const FALLBACK_MS = 2000;

/** The header is the journal's first line. Raise its version when an older ctxd would misread a new entry. */
export const HEADER = { format: 'ctxd-journal', version: 1 } as const;

/** Reads the checked entries behind a loaded state. With `featureId`, it keeps that feature's since it was added. */
export function readEntries(project: Project, { bytes }: Pick<Loaded, 'bytes'>, featureId?: string): Entry[] {
  const mention = `"featureId":${JSON.stringify(featureId)}`;
  let entries: Entry[] = [];
  for (const { text, end } of linesOf(journalPath(project))) {
    if (end > bytes) break;
    if (isHeader(text) || (featureId !== undefined && !text.includes(mention))) continue;
    const entry: Entry = JSON.parse(text);
    if (featureId === undefined) entries.push(entry);
    else if (entry.type === 'feature_added' && entry.featureId === featureId) entries = [entry];
    else entries.push(...selectForFeature(featureId, entry));
  }
  return entries;
}

/** One `ctxd verify` may check many features, and belongs to the history of each. */
function selectForFeature(featureId: string, entry: Entry): Entry[] {
  if ('featureId' in entry && entry.featureId === featureId) return [entry];
  if (entry.type !== 'job_finished' || entry.outcome.type !== 'rechecked') return [];
  const results = entry.outcome.results.filter(({ check }) => check.featureId === featureId);
  return [{ ...entry, outcome: { ...entry.outcome, results } }];
}

/** Calls back with each write after `from`, whoever makes it. Returns the function that stops it. */
export function followJournal(project: Project, from: number, onWrite: (entries: Entry[]) => void): () => void {
  const path = journalPath(project);
  let offset = from;
  return onChange(path, () => {
    let write: Entry[] = [];
    for (const { text, end } of linesOf(path, offset)) {
      try {
        if (!isHeader(text)) write.push(JSON.parse(text));
      } catch {
        // The last line is torn. The next writer cuts it off.
        return;
      }
      if (write.at(-1)?.more) continue;
      offset = end;
      if (write.length > 0) onWrite(write);
      write = [];
    }
  });
}

/** Calls back soon, and again whenever the file may have grown. It need not exist yet. */
export function onChange(path: string, callback: () => void): () => void {
  if (!existsSync(dirname(path))) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const watcher = watch(dirname(path), (_kind, name) => name === basename(path) && callback());
  const first = setImmediate(callback);
  const fallback = setInterval(callback, FALLBACK_MS);
  return () => {
    watcher.close();
    clearImmediate(first);
    clearInterval(fallback);
  };
}

function isHeader(text: string): boolean {
  return text.startsWith('{"format"');
}

export function journalPath(project: Project): string {
  return join(project.dataDir, 'journal.jsonl');
}

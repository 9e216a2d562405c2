import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { JsonObject } from '../core/json.ts';
import { shellReads } from './shell-reads.ts';
import type { Transcript } from './transcript.ts';

/** What a CLI's own tools do, by their names. */
export type ToolKinds = Record<string, 'read' | 'edit' | 'shell'>;

/** The inputs that say what a tool works on, in the spellings of all the CLIs, most telling first. */
const SUBJECT_KEYS = ['command', 'file_path', 'filePath', 'notebook_path', 'pattern', 'query', 'url', 'description'];
const MAX_PENDING = 1000;

/** Follows tool calls to their results, because a file counts as read or edited only if the call succeeded. */
export class ToolCalls {
  private readonly pending = new Map<string, () => void>();

  constructor(
    private readonly transcript: Transcript,
    private readonly kinds: ToolKinds,
  ) {
    transcript.read([]);
  }

  start(id: string, name: string, input: JsonObject): void {
    const subject = SUBJECT_KEYS.map((key) => input[key]).find((value) => typeof value === 'string') ?? '';
    const kind = this.kinds[name];
    const namesFile = kind === 'read' || kind === 'edit';
    this.transcript.useTool(name, (namesFile && this.transcript.relativePath(subject)) || subject);
    if (this.pending.size >= MAX_PENDING) return;
    if (kind === 'edit') this.pending.set(id, () => this.transcript.edited([subject]));
    if (kind === 'read') this.pending.set(id, () => this.readExisting([subject]));
    if (kind === 'shell') this.pending.set(id, () => this.readExisting(shellReads(subject)));
  }

  finish(id: string, succeeded: boolean): void {
    if (succeeded) this.pending.get(id)?.();
    this.pending.delete(id);
  }

  private readExisting(paths: string[]): void {
    this.transcript.read(paths.filter((path) => isFile(resolve(this.transcript.workspace, path))));
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

import { statSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { type ParseEntry, parse } from 'shell-quote';
import type { JsonObject } from '../core/json.ts';
import type { Transcript } from './transcript.ts';

export type ToolKinds = Record<string, 'read' | 'edit' | 'shell'>;

/** Each CLI has its own names for the input that says what a tool works on. The most telling come first. */
const SUBJECT_KEYS = ['command', 'file_path', 'filePath', 'notebook_path', 'pattern', 'query', 'url', 'description'];
const MAX_PENDING = 1000;

/** Follows tool calls to their results, because a file counts as read or edited only if the call succeeded. */
export class ToolCalls {
  private readonly pending = new Map<string, { call: string; onSuccess(): void }>();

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
    const detail = (namesFile && this.transcript.relativePath(subject)) || subject;
    this.transcript.useTool(name, detail);
    if (this.pending.size >= MAX_PENDING) return;
    const onSuccess = (): void => {
      if (kind === 'edit') this.transcript.edited([subject]);
      if (kind === 'read') this.readExisting([subject]);
      if (kind === 'shell') this.readExisting(shellReads(subject));
    };
    this.pending.set(id, { call: `${name} ${detail}`.trim(), onSuccess });
  }

  finish(id: string, succeeded: boolean): void {
    if (succeeded) this.pending.get(id)?.onSuccess();
    this.pending.delete(id);
  }

  refuse(id: string, reason: string): void {
    const call = this.pending.get(id)?.call;
    if (call) this.transcript.refuse(call, reason);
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

const READERS = new Set(['cat', 'head', 'tail', 'sed', 'nl', 'awk', 'bat', 'less', 'more']);
const SHELLS = new Set(['sh', 'bash', 'zsh']);
const SEPARATORS = new Set(['&&', '||', ';', '|', '&', '(', ')']);
const OUTPUT_REDIRECTS = new Set(['>', '>>', '>&']);
const MAX_SCRIPT_CHARACTERS = 16_000;

/** Returns the script inside a line such as `/bin/bash -lc 'cat a.txt'`, or else the line itself. */
export function unwrapShell(line: string): string {
  const [shell, flags, script] = tokenize(line);
  const isWrapped = typeof shell === 'string' && SHELLS.has(basename(shell)) && ['-c', '-lc'].includes(String(flags));
  return isWrapped && typeof script === 'string' ? script : line;
}

/** Returns the words that a script hands to programs such as `cat`. The caller keeps those that name a file. */
export function shellReads(script: string): string[] {
  // What follows `<<` is a document being written, not commands.
  const [commands = ''] = script.slice(0, MAX_SCRIPT_CHARACTERS).split('<<');
  const paths: string[] = [];
  let folder = '.';
  const inFolder = (path: string): string => (isAbsolute(path) ? path : join(folder, path));
  for (const [program = '', ...args] of commands.split('\n').flatMap(splitCommands)) {
    if (program === 'cd') folder = inFolder(args[0] ?? '/');
    const editsInPlace = program === 'sed' && args.some((word) => word.startsWith('-i'));
    if (READERS.has(basename(program)) && !editsInPlace) paths.push(...args.map(inFolder));
  }
  return paths;
}

function splitCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  let previous = '';
  for (const token of tokenize(line)) {
    if (typeof token === 'string' && !OUTPUT_REDIRECTS.has(previous)) commands.at(-1)?.push(token);
    previous = typeof token === 'object' && 'op' in token ? token.op : '';
    if (SEPARATORS.has(previous)) commands.push([]);
  }
  return commands;
}

function tokenize(line: string): ParseEntry[] {
  try {
    return parse(line.slice(0, MAX_SCRIPT_CHARACTERS), (name) => `$${name}`);
  } catch {
    // shell-quote throws on syntax that it does not know, and then nothing can be told.
    return [];
  }
}

import { basename, isAbsolute, join } from 'node:path';
import { type ParseEntry, parse } from 'shell-quote';

const READERS = new Set(['cat', 'head', 'tail', 'sed', 'nl', 'awk', 'bat', 'less', 'more']);
const SHELLS = new Set(['sh', 'bash', 'zsh']);
const SEPARATORS = new Set(['&&', '||', ';', '|', '&', '(', ')']);
const OUTPUT_REDIRECTS = new Set(['>', '>>', '>&']);
const MAX_SCRIPT_CHARACTERS = 16_000;

/** The script inside a line such as `/bin/bash -lc 'cat a.txt'`, or else the line itself. */
export function unwrapShell(line: string): string {
  const [shell, flags, script] = tokensOf(line);
  const isWrapped = typeof shell === 'string' && SHELLS.has(basename(shell)) && ['-c', '-lc'].includes(String(flags));
  return isWrapped && typeof script === 'string' ? script : line;
}

/** The words that a script hands to programs such as `cat`. The caller keeps those that name a file. */
export function shellReads(script: string): string[] {
  // What follows `<<` is a document being written, not commands.
  const [commands = ''] = script.slice(0, MAX_SCRIPT_CHARACTERS).split('<<');
  const paths: string[] = [];
  let folder = '.';
  const inFolder = (path: string): string => (isAbsolute(path) ? path : join(folder, path));
  for (const [program = '', ...args] of commands.split('\n').flatMap(commandsOf)) {
    if (program === 'cd') folder = inFolder(args[0] ?? '/');
    const editsInPlace = program === 'sed' && args.some((word) => word.startsWith('-i'));
    if (READERS.has(basename(program)) && !editsInPlace) paths.push(...args.map(inFolder));
  }
  return paths;
}

function commandsOf(line: string): string[][] {
  const commands: string[][] = [[]];
  let previous = '';
  for (const token of tokensOf(line)) {
    if (typeof token === 'string' && !OUTPUT_REDIRECTS.has(previous)) commands.at(-1)?.push(token);
    previous = typeof token === 'object' && 'op' in token ? token.op : '';
    if (SEPARATORS.has(previous)) commands.push([]);
  }
  return commands;
}

function tokensOf(line: string): ParseEntry[] {
  try {
    return parse(line.slice(0, MAX_SCRIPT_CHARACTERS), (name) => `$${name}`);
  } catch {
    // shell-quote throws on syntax that it does not know, and then nothing can be told.
    return [];
  }
}

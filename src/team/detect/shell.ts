import { posix } from 'node:path';
import { quote } from 'shell-quote';

export interface Command {
  text: string;
  folder: string;
  /** A command in a branch or a loop, or one whose failure is ignored, is not a check by itself. */
  isConditional: boolean;
}

/** A command runs up to the next `&&`, `;` or line end that is outside quotes and `$( )`. */
const COMMAND = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^)]*\)|\\.|(?<!&)&(?!&)|[^\n;&])+/g;
const HERE_DOCUMENT = /<<-? *["']?(\w+)["']?[\s\S]*?\n\s*\1$/gm;
/** What follows only passes the output on, and would hide the exit code in a shell without `pipefail`. */
const OUTPUT_TAIL = /^((?:"[^"]*"|'[^']*'|[^"'])*?)\s+(\||2>&1|\d?>>?\s*\S).*$/;

/** Splits a script into its commands, following `cd`. It is a reading good enough to find checks, and no parser. */
export function splitScript(script: string, start: string): Command[] {
  const text = script
    .replace(HERE_DOCUMENT, '')
    .replace(/(^|\s)#.*$/gm, '')
    .replace(/\s*\\\n\s*/g, ' ');
  const commands: Command[] = [];
  let folder = start;
  let depth = 0;
  for (const match of text.match(COMMAND) ?? []) {
    const line = match.trim().replace(/^(then|do|else) +/, '');
    if (/^(if|for|while|until|case)\s|\{$/.test(line)) depth++;
    else if (/^(fi|done|esac|\})(\s|$)/.test(line)) depth = Math.max(0, depth - 1);
    const destination = /^(?:cd|pushd) +["']?([^"']+)["']?$/.exec(line)?.[1];
    if (destination) folder = destination === '-' ? start : posix.join(folder, destination, '.');
    else if (line === 'popd') folder = start;
    else if (line) {
      const isConditional = depth > 0 || /\|\| *(true|:|echo\b|exit 0)/.test(line);
      commands.push({ text: line.replace(OUTPUT_TAIL, '$1'), folder, isConditional });
    }
  }
  return commands;
}

export function inFolder(folder: string, command: string): string {
  return folder === '.' ? command : `${cdCommand(folder)} && ${command}`;
}

export function cdCommand(folder: string): string {
  return `cd ${quote([folder.startsWith('-') ? `./${folder}` : folder])}`;
}

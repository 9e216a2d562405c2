import picocolors from 'picocolors';
import { plain } from '../../core/text.ts';

export const isTerminal = Boolean(process.stdout.isTTY) && process.env.TERM !== 'dumb';

/** Each colour leaves its text alone without a terminal, or with NO_COLOR. Give it only text that is already plain. */
export const paint = picocolors.createColors(isTerminal && !process.env.NO_COLOR);

/** A line at the margin with an indented one below it. */
const HEADING = /^\S.*(?=\n {2})/gm;
const NEXT_COMMAND = /`ctxd [^`\n]*`/g;

/** Makes any text plain, then picks out its headings and the commands that it suggests. */
export function highlighted(text: string): string {
  return withCommands(plain(text).replace(HEADING, (heading) => paint.bold(heading)));
}

export function withCommands(plainText: string): string {
  return plainText.replace(NEXT_COMMAND, (command) => paint.cyan(command));
}

export function printHighlighted(text: string): void {
  process.stdout.write(`${highlighted(text)}\n`);
}

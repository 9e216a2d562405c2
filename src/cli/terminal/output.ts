import picocolors from 'picocolors';
import { plain } from '../../core/text.ts';

/** Prints data. Much of it comes from agents, so escape sequences are removed. */
export function print(text: string): void {
  process.stdout.write(`${plain(text)}\n`);
}

/** Prints a diagnostic or progress. */
export function warn(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) warn(`warning: ${warning}`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** A pipe must get patches and raw streams unchanged. A terminal still gets only text. */
export function printExactly(text: string): void {
  process.stdout.write(process.stdout.isTTY ? plain(text) : text);
}

export function indented(text: string, by = '  '): string {
  return text.trimEnd().replace(/^(?=.)/gm, by);
}

export const isTerminal = Boolean(process.stdout.isTTY) && process.env.TERM !== 'dumb';

/** Each colour leaves its text alone without a terminal, or with NO_COLOR. Give it only text that is already plain. */
export const paint = picocolors.createColors(isTerminal && !process.env.NO_COLOR);

/** A heading is a line at the margin with an indented one below it. */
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

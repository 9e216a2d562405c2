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

/** For patches and raw streams, which a pipe must get unchanged. A terminal still gets only text. */
export function printExactly(text: string): void {
  process.stdout.write(process.stdout.isTTY ? plain(text) : text);
}

export function indented(text: string, by = '  '): string {
  return text.trimEnd().replace(/^(?=.)/gm, by);
}

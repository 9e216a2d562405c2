import { type Command, InvalidArgumentError } from 'commander';

/** Completion looks the other commands up here, since the program that lists them also loads it. */
export interface Catalog {
  names: string[];
  load(name: string): Promise<Command | undefined>;
}

/** Adds a command with its help. Every command has at least one example. */
export function define(parent: Command, usage: string, summary: string, examples: [string, ...string[]]): Command {
  const lines = examples.map((example) => `  ${example}`).join('\n');
  return parent.command(usage).description(summary).addHelpText('after', `\nExamples:\n${lines}`);
}

/** Collects the values of a flag that may be given more than once. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (/^\d{1,9}$/.test(value.trim())) return Number(value);
  throw new InvalidArgumentError('Give a whole number, such as 2.');
}

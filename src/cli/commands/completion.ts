import { readFileSync } from 'node:fs';
import { Argument, type Command, Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { packageFile } from '../../files/package.ts';
import { listChoices } from '../choices.ts';
import { type Catalog, define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command, _name: string, catalog: Catalog): void {
  define(program, 'completion', 'Print the script that completes commands, flags and feature ids in your shell', [
    'eval "$(ctxd completion bash)"',
    'eval "$(ctxd completion zsh)"',
    'ctxd completion fish > ~/.config/fish/completions/ctxd.fish',
  ])
    .addArgument(new Argument('<shell>', 'your shell').choices(['bash', 'zsh', 'fish']))
    // The scripts call back with it, and with the words typed so far, so they never go out of date.
    .addOption(new Option('--suggest').hideHelp())
    .allowExcessArguments()
    .action(async (shell: string, { suggest }: { suggest?: boolean }, { args }: Command) => {
      const words = args.slice(1);
      if (suggest) {
        for (const { value, description } of await listChoices(catalog, words))
          print(`${value}\t${oneLine(description, 70)}`);
      } else if (words.length > 0) {
        throw new UsageError(`"${oneLine(words.join(' '))}" is too much. Run \`ctxd completion ${shell}\`.`);
      } else process.stdout.write(readFileSync(packageFile('config', 'completion', `ctxd.${shell}`)));
    });
}

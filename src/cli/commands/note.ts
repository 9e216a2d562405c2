import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'note <id> <text>', 'Steer a feature: the note is in every later prompt', [
    'ctxd note F01 "use the parser in src/parse.js"',
    'ctxd note F01 "do not touch the schema" --now',
  ])
    .option('--now', 'restart the running attempt with it, keeping its files and spending no attempt')
    .action(async (id: string, note: string, { now = false }: { now?: boolean }) => {
      const [noted] = await submitCommand({ op: 'note', id, note, now });
      print(`The note is added to ${noted}.`);
    });
}

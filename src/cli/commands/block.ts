import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'block <id>', 'Set a feature aside, ending its job and keeping its work', [
    'ctxd block F02 --reason "waits for the API key"',
  ])
    .requiredOption('--reason <text>', 'why, for whoever reads the status')
    .action(async (id: string, { reason }: { reason: string }) => {
      const [blocked] = await submitCommand({ op: 'block', id, reason });
      print(`${blocked} is blocked until \`ctxd retry ${blocked}\`.`);
    });
}

import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'retry <id>', 'Unblock a feature, with fresh attempts and its work so far', [
    'ctxd retry F02 --note "the port comes from config.js"',
  ])
    .option('--note <text>', 'a hint for the Worker')
    .action(async (id: string, { note }: { note?: string }) => {
      const [retried] = await submitCommand({ op: 'retry', id, note });
      print(`${retried} is queued again.`);
    });
}

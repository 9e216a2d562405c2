import { type Command, Option } from 'commander';
import { define } from '../define.ts';
import { printStatus } from '../print-status.ts';

export function register(program: Command): void {
  define(program, 'status', 'Show what landed, what it cost and what waits for you', [
    'ctxd status',
    'ctxd status --short',
    'ctxd status --json',
  ])
    .option('--json', 'print one JSON value')
    .addOption(new Option('--short', 'one line for a prompt; nothing where ctxd is not in use').conflicts('json'))
    .action(printStatus);
}

import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(
    program,
    'approve <ids...>',
    "Queue a suggestion, accept a feature's edits to guarded files, or rate a landed feature",
    ['ctxd approve S01 S02', 'ctxd approve F03'],
  ).action(async (ids: string[]) => {
    const approved = await submitCommand({ op: 'approve', ids });
    print(approved.join('\n'));
  });
}

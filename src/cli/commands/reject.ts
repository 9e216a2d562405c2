import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(
    program,
    'reject <ids...>',
    "Drop a suggestion, refuse a feature's edits to guarded files, or rate a landed feature",
    ['ctxd reject S01'],
  ).action(async (ids: string[]) => {
    const rejected = await submitCommand({ op: 'reject', ids });
    print(rejected.map((id) => `${id} is rejected.`).join('\n'));
  });
}

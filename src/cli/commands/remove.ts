import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'remove <id>', 'Drop a feature from the list; its attempts and anything it landed stay in git', [
    'ctxd remove F03',
  ]).action(async (id: string) => {
    const [removed] = await submitCommand({ op: 'remove', id });
    print(`${removed} is removed.`);
  });
}

import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'pause', 'Start no further step until `ctxd resume`; the running one finishes', [
    'ctxd pause',
  ]).action(async () => {
    await submitCommand({ op: 'pause' });
    print('Paused. Run `ctxd resume` to go on.');
  });
}

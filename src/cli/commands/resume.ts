import type { Command } from 'commander';
import { submitCommand } from '../carry-out.ts';
import { define } from '../define.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'resume', 'End a pause, whatever its reason', ['ctxd resume']).action(async () => {
    await submitCommand({ op: 'resume' });
    print('Not paused any more.');
  });
}

import type { Command } from 'commander';
import { statusView } from '../../core/view.ts';
import { observe } from '../../daemon/observe.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson } from '../output.ts';
import { statusText } from '../status-text.ts';

export function register(program: Command): void {
  define(program, 'status', 'Show what landed, what it cost and what waits for you', [
    'ctxd status',
    'ctxd status --json',
  ])
    .option('--json', 'print one JSON value')
    .action(async ({ json }: { json?: boolean }) => {
      const { state, daemon, remote } = await observe(findProject());
      const status = statusView(state, daemon, remote);
      if (json) printJson(status);
      else print(statusText(status));
    });
}

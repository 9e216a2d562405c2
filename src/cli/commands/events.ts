import type { Command } from 'commander';
import type { Entry } from '../../core/schema/events.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { followJournal, readEntries } from '../../journal/read.ts';
import { define } from '../define.ts';
import { printStep } from '../text/activity.ts';

export function register(program: Command): void {
  define(program, 'events', 'List everything that has happened', ['ctxd events', 'ctxd events -f --json'])
    .option('-f, --follow', 'keep printing new events')
    .option('--json', 'print one event a line')
    .action(async ({ follow, json }: { follow?: boolean; json?: boolean }) => {
      const project = findProject();
      const loaded = await observe(project);
      const show = (entries: Entry[]): void => {
        for (const { more: _more, ...entry } of entries) {
          if (json) process.stdout.write(`${JSON.stringify(entry)}\n`);
          else printStep(entry);
        }
      };
      show(readEntries(project, loaded));
      if (follow) followJournal(project, loaded.bytes, show);
    });
}

import type { Command } from 'commander';
import type { Entry } from '../../core/schema/events.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { followJournal, readEntries } from '../../journal/read.ts';
import { define } from '../define.ts';
import { stepLine } from '../text/activity.ts';

const ENTRIES_A_WRITE = 500;

export function register(program: Command): void {
  define(program, 'events', 'List everything that has happened', ['ctxd events', 'ctxd events -f --json'])
    .option('-f, --follow', 'keep printing new events')
    .option('--json', 'print one event a line')
    .action(async ({ follow, json }: { follow?: boolean; json?: boolean }) => {
      const project = findProject();
      const loaded = await observe(project);
      const show = (entries: Entry[]): void => {
        for (let from = 0; from < entries.length; from += ENTRIES_A_WRITE) {
          const lines = entries
            .slice(from, from + ENTRIES_A_WRITE)
            .map(({ more: _more, ...entry }) => (json ? JSON.stringify(entry) : stepLine(entry)));
          process.stdout.write(lines.map((line) => (line ? `${line}\n` : '')).join(''));
        }
      };
      show(readEntries(project, loaded));
      if (follow) followJournal(project, loaded.bytes, show);
    });
}

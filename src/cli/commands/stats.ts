import { type Command, Option } from 'commander';
import { findProject } from '../../files/project.ts';
import { groupsCsv, rowsCsv } from '../../stats/csv.ts';
import type { Selection } from '../../stats/stats.ts';
import { define } from '../define.ts';
import { readStats, withSelectionFlags } from '../flags/selection.ts';
import { printExactly, printJson } from '../terminal/output.ts';
import { printHighlighted } from '../terminal/style.ts';
import { statsText } from '../text/stats.ts';

interface Flags extends Selection {
  format: 'table' | 'json' | 'jsonl' | 'csv';
  json?: boolean;
  groups?: boolean;
}

export function register(program: Command): void {
  const command = define(program, 'stats', 'Show success, cost and context relevance for each model and prompt', [
    'ctxd stats --since 7d',
    'ctxd stats --by strategy',
    'ctxd stats --format csv > tasks.csv',
  ]);
  withSelectionFlags(command)
    .addOption(
      new Option('--format <format>', 'jsonl and csv have a line for each task')
        .choices(['table', 'json', 'jsonl', 'csv'])
        .default('table'),
    )
    .option('--groups', 'in jsonl and csv, a line for each group instead, as with --by')
    .addOption(new Option('--json', 'print one JSON value').conflicts('format'))
    .action(printStats);
}

async function printStats(flags: Flags): Promise<void> {
  const stats = await readStats(findProject(), flags);
  const { rows, outside, drift } = stats;
  const groups = stats.groups.map(({ group }) => group);
  const byGroup = flags.groups || flags.by !== undefined;
  switch (flags.json ? 'json' : flags.format) {
    case 'json':
      return printJson({ groups, outside, drift, rows });
    case 'jsonl':
      return printExactly((byGroup ? groups : rows).map((line) => `${JSON.stringify(line)}\n`).join(''));
    case 'csv':
      return printExactly(byGroup ? groupsCsv(groups) : rowsCsv(rows));
    case 'table':
      return printHighlighted(statsText(stats));
  }
}

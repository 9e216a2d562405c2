import { type Command, Option } from 'commander';
import { listed, oneLine } from '../../core/text.ts';
import { findProject } from '../../files/project.ts';
import { groupsCsv, rowsCsv } from '../../stats/csv.ts';
import {
  apartText,
  driftText,
  escalatedText,
  groupName,
  groupSize,
  NO_TASKS,
  neededPersonText,
  outsideText,
  rateFigures,
  relevanceFigures,
  spendFigures,
} from '../../stats/figures.ts';
import type { FileCount } from '../../stats/metrics.ts';
import type { Group, Selection, Stats } from '../../stats/stats.ts';
import { define } from '../define.ts';
import { readStats, withSelectionFlags } from '../flags/selection.ts';
import { printExactly, printHighlighted, printJson } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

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
  const { rows, outside, neededPerson, escalated, drift } = stats;
  const groups = stats.groups.map(({ group }) => group);
  const byGroup = flags.groups || flags.by !== undefined;
  switch (flags.json ? 'json' : flags.format) {
    case 'json':
      return printJson({ groups, outside, neededPerson, escalated, drift, rows });
    case 'jsonl':
      return printExactly((byGroup ? groups : rows).map((line) => `${JSON.stringify(line)}\n`).join(''));
    case 'csv':
      return printExactly(byGroup ? groupsCsv(groups) : rowsCsv(rows));
    case 'table':
      return printHighlighted(statsText(stats));
  }
}

const FILES_SHOWN = 5;

function statsText(stats: Stats): string {
  const groups = stats.groups.map(({ group }) => group);
  return [
    groups.length === 0 && NO_TASKS,
    apartText(groups),
    ...groups.map(groupText),
    neededPersonText(stats),
    escalatedText(stats),
    outsideText(stats),
    driftText(stats.drift),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function groupText(group: Group): string {
  const figures = [...rateFigures(group), ...spendFigures(group), ...relevanceFigures(group)];
  const rows = figures.map(({ label, value, detail }) => [label, value, detail]);
  const files = (counts: FileCount[]): string =>
    listed(counts.slice(0, FILES_SHOWN).map(({ path, tasks }) => `${oneLine(path, 60)} (${tasks})`));
  const lists = [
    ['Failed attempts:', listed(group.failures.map(({ place, attempts }) => `${place} (${attempts})`))],
    ['Most often missing:', files(group.mostMissing)],
    ['Most often unused:', files(group.mostUnused)],
  ].filter(([, items]) => items !== '');
  return [oneLine(groupName(group)), `  ${groupSize(group)}`, table(rows, '  '), table(lists, '  ')]
    .filter(Boolean)
    .join('\n');
}

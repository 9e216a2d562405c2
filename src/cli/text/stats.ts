import { listed, oneLine } from '../../core/text.ts';
import {
  apartText,
  driftText,
  groupName,
  groupSize,
  NO_TASKS,
  outsideText,
  rateFigures,
  relevanceFigures,
  spendFigures,
} from '../../stats/figures.ts';
import type { FileCount } from '../../stats/metrics.ts';
import type { Group, Stats } from '../../stats/stats.ts';
import { table } from '../terminal/table.ts';

const FILES_SHOWN = 5;

export function statsText(stats: Stats): string {
  const groups = stats.groups.map(({ group }) => group);
  return [
    groups.length === 0 && NO_TASKS,
    apartText(groups),
    ...groups.map(groupText),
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

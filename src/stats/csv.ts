import { stringify } from 'csv-stringify/sync';
import { RATES } from './metrics.ts';

import type { TaskRow } from './record/rows.ts';
import type { Group } from './stats.ts';

const CONDITIONS = ['stamp.promptHash', 'stamp.model', 'stamp.mixed'];
const SPEND = ['totalTokens', 'tokensComplete', 'costUsd', 'costComplete'];

const ROW_COLUMNS = [
  ...['id', 'behavior', 'kind', 'outcome', 'blockReason', ...CONDITIONS, 'base', 'commit', 'agents'],
  ...['buildPassed', 'lintPassed', 'testsPassed', 'approved', 'attempts'],
  ...['strategies', 'contextTokens', 'contextFiles'],
  ...[...SPEND, 'wastedTokens', 'startedAt', 'endedAt', 'durationMs', 'relevance.missing', 'relevance.unused'],
];

const GROUP_COLUMNS = [
  ...['agents', 'strategies', 'tasks', 'open', 'successes'],
  ...Object.keys(RATES).flatMap((name) => [name, `${name}N`, `${name}Low`, `${name}High`]),
  ...[...SPEND, 'successPerToken', 'wasteRatio', 'costPerSuccess', 'timePerSuccess'],
  ...['relevanceTasks', 'fileUtilization', 'lineRelevance', 'missingContext', 'unusedContext'],
];

export function rowsCsv(rows: readonly TaskRow[]): string {
  return toCsv(rows, ROW_COLUMNS);
}

export function groupsCsv(groups: readonly Group[]): string {
  const splits = Object.keys(groups[0]?.by ?? {}).filter((name) => name !== 'model');
  const flat = groups.map((group) => {
    const rates = Object.entries(group.rates).flatMap(([name, { n, interval }]) => [
      [`${name}N`, n],
      [`${name}Low`, interval?.[0]],
      [`${name}High`, interval?.[1]],
    ]);
    return { ...group, ...Object.fromEntries(rates) };
  });
  return toCsv(flat, [...CONDITIONS, ...splits.map((name) => `by.${name}`), ...GROUP_COLUMNS]);
}

/** An unknown value is an empty cell. Text that a spreadsheet would take for a formula gets an apostrophe. */
function toCsv(records: readonly object[], keys: readonly string[]): string {
  return stringify([...records], {
    header: true,
    columns: keys.map((key) => ({ key, header: key.replace(/^\w+\./, '') })),
    escape_formulas: true,
    // Where a spreadsheet splits at semicolons or tabs, an unquoted text could start a cell of its own.
    quoted_match: /[;\t]/,
    cast: { boolean: String, object: (list) => Object.values(list).join('\n') },
  });
}

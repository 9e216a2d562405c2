import { count, listed, oneLine } from '../../core/text.ts';
import {
  type CaseResult,
  type Comparison,
  type Evaluation,
  METRICS,
  type Scores,
  type Shift,
} from '../../experiments/planner-eval/evaluate.ts';
import { table } from '../terminal/table.ts';

export function evaluationText({ summary, cases }: Evaluation): string {
  const scores = (row: Scores): string[] => METRICS.map((metric) => row[metric].toFixed(3));
  const rows = [
    ['case', ...METRICS],
    ...cases.map((each) => [oneLine(each.name, 50), ...scores(each)]),
    [`mean of ${count(summary.cases, 'case')}`, ...scores(summary)],
  ];
  const differing = cases.filter(({ exactMatch, planError }) => exactMatch === 0 || planError !== null);
  return [table(rows), ...differing.map(differenceText), ...cautions(cases)].join('\n\n');
}

export function comparisonText({ worse, better, added, removed }: Comparison): string {
  const row = (label: string, { name, metric, before, after }: Shift): string[] => [
    label,
    oneLine(name, 50),
    metric,
    `${before.toFixed(3)} to ${after.toFixed(3)}`,
  ];
  const casesWorse = new Set(worse.map(({ name }) => name)).size;
  return [
    casesWorse > 0
      ? `${count(casesWorse, 'case')} got worse since the snapshot.`
      : 'No case got worse since the snapshot.',
    table([...worse.map((shift) => row('worse', shift)), ...better.map((shift) => row('better', shift))], '  '),
    added.length > 0 && `Not in the snapshot: ${listed(added)}.`,
    removed.length > 0 && `Only in the snapshot: ${listed(removed)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function differenceText({ name, expectedOrder, plannedIds, appendedIds, planError }: CaseResult): string {
  const own = plannedIds.slice(0, plannedIds.length - appendedIds.length);
  const appended = appendedIds.length > 0 ? `, then appended: ${appendedIds.join(', ')}` : '';
  const rows = [
    ['expected', expectedOrder.join(', ') || 'nothing'],
    ['planned', `${own.join(', ') || 'nothing'}${appended}`],
    ...(planError === null ? [] : [['unusable', planError]]),
  ];
  return `${oneLine(name)}\n${table(rows, '  ')}`;
}

/** A score can look good in two ways with no good plan behind it. */
function cautions(cases: CaseResult[]): string[] {
  const flattered = cases.filter(({ coverage, planCoverage }) => coverage > planCoverage).map(({ name }) => name);
  const selfScored = cases.filter((each) => each.selfScored).map(({ name }) => name);
  const appending =
    'coverage counts the skills that ctxd appends, so even an empty plan gets 1. planCoverage is measured before that.';
  return [
    flattered.length > 0 ? `${appending}\nThey differ for: ${listed(flattered)}.` : appending,
    selfScored.length > 0 &&
      `With no plan, a case scores the expected order against itself, which says nothing about the Planner: ${listed(selfScored)}.\nGive it a "plan", or use --live.`,
  ].filter((caution) => caution !== false);
}

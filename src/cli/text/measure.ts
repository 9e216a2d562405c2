import { count, duration, oneLine, shortCommit } from '../../core/text.ts';
import type { Group, Row } from '../../experiments/measure/results.ts';
import { table } from '../terminal/table.ts';

export function callText({ model, run, error, metrics, durationMs }: Row): string {
  const how = error === null ? `${metrics?.bodyChars ?? '?'} characters` : `failed: ${oneLine(error)}`;
  return `${oneLine(model)} #${run}: ${how}${durationMs === null ? '' : ` (${duration(durationMs)})`}`;
}

/** `scoringHash` is that of the file as it is now. */
export function groupText(group: Group, scoringHash: string): string {
  const { model, agent, stamp, n, failed, metrics } = group;
  const commit = `${shortCommit(stamp.commit)}${stamp.dirty ? ' (dirty)' : ''}`;
  const calls = `${count(n, 'text')}${failed > 0 ? `, ${count(failed, 'failed call')}` : ''}`;
  const cells = Object.entries(metrics).map(([name, spread]) => [
    name,
    ...[spread.median, spread.p90, spread.mean].map((value) => (value === null ? '-' : `${Number(value.toFixed(2))}`)),
    String(spread.n),
  ]);
  return [
    `${oneLine(model)} through ${oneLine(agent)}, prompt ${stamp.promptHash}, commit ${commit}: ${calls}`,
    group.scoringHash !== scoringHash && '  Scored with earlier settings. --rescore applies the present ones.',
    cells.length > 0 && table([['', 'median', 'p90', 'mean', 'n'], ...cells], '  '),
  ]
    .filter(Boolean)
    .join('\n');
}

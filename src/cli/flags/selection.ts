import { type Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { KINDS } from '../../core/kinds.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/limits.ts';
import { readDriftRuns } from '../../drift/trend.ts';
import type { Project } from '../../files/project.ts';
import { loadRedactor } from '../../secrets/known.ts';
import { readRecord } from '../../stats/record/rows.ts';
import { computeStats, DIMENSIONS, type Selection, type Stats } from '../../stats/stats.ts';
import { loadTeamInForce } from '../../team/in-force.ts';

const UNITS: Record<string, number> = { m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

/** `stats` and `report` share these flags. */
export function withSelectionFlags(command: Command): Command {
  return command
    .option('--since <when>', 'tasks that ended since a date, a time, or a span ago such as 12h, 7d or 2w', parseSince)
    .option('--until <when>', 'tasks that ended by then; a date includes its day', parseUntil)
    .option('--agent <name>', 'tasks that this agent worked on')
    .option('--model <name>', 'tasks that a model with this in its name worked on')
    .option('--strategy <name>', 'tasks with this context strategy')
    .addOption(new Option('--kind <kind>', 'tasks of this kind').choices(KINDS))
    .addOption(new Option('--by <what...>', 'split the groups further').choices(Object.keys(DIMENSIONS)));
}

export async function readStats(project: Project, selection: Selection): Promise<Stats> {
  if ((selection.since ?? -Infinity) >= (selection.until ?? Infinity)) {
    throw new UsageError('--since must be before --until, as in `--since 14d --until 7d`.');
  }
  const { team } = await loadTeamInForce(project);
  const stats = computeStats(await readRecord(project, team.featureFile), readDriftRuns(project.dataDir), selection);
  return (await loadRedactor(project, team)).shown(stats);
}

/** A date or a time without a zone is local. */
function parseSince(when: string): number {
  const [, amount, unit = ''] = /^(\d{1,6})([mhdw])$/.exec(when.toLowerCase()) ?? [];
  if (amount !== undefined) return Date.now() - Number(amount) * (UNITS[unit] ?? 0);
  const [, day = '', clock = 'T00:00'] = /^(\d{4}-\d\d-\d\d)([T ].+)?$/.exec(when) ?? [];
  const time = Date.parse(`${day}T${clock.slice(1)}`);
  // The parser takes 30 February for 2 March.
  if (Number.isFinite(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new InvalidArgumentError(
    'Give a date such as 2027-01-31, a time such as 2027-01-31T09:00, or a span such as 7d.',
  );
}

function parseUntil(when: string): number {
  const time = new Date(parseSince(when));
  return /^[\d-]+$/.test(when) ? time.setDate(time.getDate() + 1) : time.getTime();
}

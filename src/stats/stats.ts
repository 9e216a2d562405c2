import { MINUTE_MS } from '../core/limits.ts';
import { groupBy } from '../core/lists.ts';
import type { DriftRun } from '../drift/runs.ts';
import { byFrequency, computeMetrics, type Metrics } from './metrics.ts';
import type { Episode } from './record/episodes.ts';
import { type Conditions, distinct, spanOf, type TaskRecord, type TaskRow } from './record/rows.ts';
import { type Amount, sumCost, usagesOf } from './record/spend.ts';

/** Groups can be split by these, beyond their conditions. */
export const DIMENSIONS = {
  agent: (row: TaskRow) => row.agents.join(' + '),
  model: (row: TaskRow) => row.stamp.model ?? 'unknown',
  strategy: (row: TaskRow) => row.strategies.join(' + '),
  kind: (row: TaskRow) => row.kind,
  day: (row: TaskRow) => localDay(row.endedAt),
  month: (row: TaskRow) => localDay(row.endedAt).slice(0, -3),
};
type Dimension = keyof typeof DIMENSIONS;

export interface Selection {
  /** Times are in milliseconds. `until` is the first that is left out. */
  since?: number;
  until?: number;
  agent?: string;
  model?: string;
  strategy?: string;
  kind?: string;
  by?: Dimension[];
}

export interface Group extends Metrics {
  stamp: Conditions;
  by: Partial<Record<Dimension, string>>;
  agents: string[];
  strategies: string[];
}

export interface Stats {
  /** Groups come in the order of first use. */
  groups: { group: Group; rows: TaskRow[] }[];
  rows: TaskRow[];
  /** The episodes are those behind the rows and, unless a filter needs a Worker, those that had none. */
  episodes: Episode[];
  /** The spend outside is that in the time range which belongs to no group. */
  outside: { featuresWithoutWorker: number; costUsd: Amount['known']; costComplete: boolean };
  /** So many `features` waited for a person, `of` all that work began on. One may have several reasons. */
  neededPerson: { features: number; of: number; reasons: { reason: string; features: number }[] };
  /** So many `features` went to a stronger agent. The cost is that of all roles from then on. */
  escalated: { features: number; passed: number; costUsd: Amount['known']; costComplete: boolean };
  drift: DriftRun[];
}

export function computeStats(
  { tasks, oneOffs }: TaskRecord,
  driftRuns: readonly DriftRun[],
  selection: Selection,
): Stats {
  const { since = -Infinity, until = Infinity, by = [] } = selection;
  const inRange = (at: string): boolean => Date.parse(at) >= since && Date.parse(at) < until;
  const timely = tasks.filter(({ episode }) => inRange(spanOf(episode).endedAt));
  const chosen = timely.filter(({ episode, row }) => isChosen(episode, row, selection));
  const rows = chosen.flatMap(({ row }) => row ?? []);
  const withoutWorker = timely.filter(({ row }) => row === null);
  const { known, complete } = sumCost([
    ...withoutWorker.flatMap(({ episode }) => episode.jobs.flatMap(usagesOf)),
    ...oneOffs.filter(({ at }) => inRange(at)).flatMap(({ runs }) => runs.map(({ usage }) => usage)),
  ]);
  return {
    groups: groupRows(rows, by),
    rows,
    episodes: chosen.map(({ episode }) => episode),
    outside: { featuresWithoutWorker: withoutWorker.length, costUsd: known, costComplete: complete },
    neededPerson: countStops(chosen.map(({ episode }) => episode)),
    escalated: countEscalations(chosen.map(({ episode }) => episode)),
    drift: driftRuns.filter(({ at, file }) => file === null && inRange(at)),
  };
}

function countStops(episodes: readonly Episode[]): Stats['neededPerson'] {
  const reasons = byFrequency(episodes.flatMap(({ stops }) => distinct(stops)));
  return {
    features: episodes.filter(({ stops }) => stops.length > 0).length,
    of: episodes.length,
    reasons: reasons.map(([reason, features]) => ({ reason, features })),
  };
}

function countEscalations(episodes: readonly Episode[]): Stats['escalated'] {
  const escalated = episodes.filter(({ escalatedAfter }) => escalatedAfter !== null);
  const cost = sumCost(
    escalated.flatMap(({ jobs, escalatedAfter }) => jobs.slice(escalatedAfter ?? 0).flatMap(usagesOf)),
  );
  const passed = escalated.filter(({ ending }) => ending === 'passed').length;
  return { features: escalated.length, passed, costUsd: cost.known, costComplete: cost.complete };
}

/** A task counts for an agent, a model or a strategy if any of its attempts used it. */
function isChosen(episode: Episode, row: TaskRow | null, { agent, model, strategy, kind }: Selection): boolean {
  const has = (values: readonly string[] | undefined, wanted: string | undefined): boolean =>
    wanted === undefined || (values ?? []).some((value) => value.toLowerCase() === wanted.toLowerCase());
  // A CLI reports `sonnet` under a longer name.
  const hasModel = model === undefined || row?.models.some((each) => each.toLowerCase().includes(model.toLowerCase()));
  return (
    Boolean(hasModel) &&
    has(row?.agents, agent) &&
    has(row?.strategies, strategy) &&
    has([episode.feature.spec.kind], kind)
  );
}

function groupRows(rows: readonly TaskRow[], dimensions: readonly Dimension[]): Stats['groups'] {
  const identityOf = (row: TaskRow): Pick<Group, 'stamp' | 'by'> => ({
    stamp: row.stamp,
    by: Object.fromEntries(dimensions.map((name) => [name, DIMENSIONS[name](row)])),
  });
  const inOrder = rows.toSorted((a, b) => a.endedAt.localeCompare(b.endedAt));
  const groups = groupBy(inOrder, (row) => JSON.stringify(identityOf(row)));
  return [...groups.values()].map((members) => {
    const agents = distinct(members.flatMap((row) => row.agents));
    const strategies = distinct(members.flatMap((row) => row.strategies));
    return { group: { ...identityOf(members[0]), agents, strategies, ...computeMetrics(members) }, rows: members };
  });
}

export function localDay(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 10);
}

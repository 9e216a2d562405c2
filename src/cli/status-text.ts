import { costText, localTime } from '../core/narrate.ts';
import { count, oneLine, shortCommit } from '../core/text.ts';
import type { FeatureView, StatusView } from '../core/view.ts';
import { indented } from './output.ts';

const ROWS = 15;

/** The morning after: what landed and what it cost, what waits for the user, and what is still to come. */
export function statusText(status: StatusView): string {
  const { daemon, features, targetBranch } = status;
  const running = daemon.running
    ? `The daemon is running (pid ${daemon.pid}).`
    : 'No daemon is running. Start one with `ctxd start -d`.';
  if (features.length + status.suggestions.length === 0 && !status.paused)
    return `No features yet. Queue one with \`ctxd add "..."\`.\n${running}`;
  const where = (wanted: FeatureView['state']): FeatureView[] => features.filter(({ state }) => state === wanted);
  const landed = where('passing').sort((a, b) => ((a.since ?? '') < (b.since ?? '') ? 1 : -1));
  return [
    headline(status),
    section(
      `Landed on ${targetBranch}, latest first`,
      landed,
      (each) => `${row(each)}  (${shortCommit(each.commit ?? '')}, ${spent(each)})`,
    ),
    needsYou(status),
    section('Active', where('active'), (each) => `${row(each)}  (${each.phase}, ${spent(each)})`),
    section('Queued', where('not_started'), row),
    remoteText(status),
    running,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** What `ctxd run` ends with. */
export function summaryText(status: StatusView): string {
  return [headline(status), needsYou(status)].filter(Boolean).join('\n\n');
}

function headline({ counts, features }: StatusView): string {
  const costs = features.flatMap(({ costUsd }) => costUsd ?? []);
  const total = costs.length === 0 ? null : costs.reduce((sum, cost) => sum + cost, 0);
  const others = [
    counts.active && `${counts.active} active`,
    counts.blocked && `${counts.blocked} blocked`,
    counts.not_started && `${counts.not_started} not started`,
  ];
  const parts = [`${counts.passing} of ${count(features.length, 'feature')} passing`, ...others.filter(Boolean)];
  return `${parts.join(', ')}; ${costText(
    total,
    features.every(({ costComplete }) => costComplete),
  )}.`;
}

function needsYou({ paused, features, suggestions }: StatusView): string {
  const until = paused?.until ? ` until ${localTime(paused.until)}` : '';
  const blocked = features
    .filter((each) => each.blocked)
    .sort((a, b) => Number(a.blocked?.reason === 'dependency') - Number(b.blocked?.reason === 'dependency'));
  const why = ({ id, blocked }: FeatureView): string => {
    const next = blocked?.reason === 'manual' ? ` (\`ctxd retry ${id}\` releases it)` : '';
    return indented(`${blocked?.reason}: ${oneLine(blocked?.message ?? '', 1500)}${next}`, '     ');
  };
  return [
    paused && `Paused (${paused.reason})${until}\n${indented(paused.message)}`,
    section('Blocked', blocked, (each) => `${row(each)}\n${why(each)}`),
    section('Suggested (`ctxd approve ID` queues one, `ctxd reject ID` drops it)', suggestions, row),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function remoteText({ workers, waitingFor }: StatusView): string {
  if (waitingFor) return `Waiting for a remote ${waitingFor}. Run \`ctxd worker\` in another clone.`;
  return section('Remote workers', workers, ({ name, roles }) => `${name}  ${roles.join(', ')}`);
}

function section<Item>(title: string, items: Item[], line: (item: Item) => string): string {
  if (items.length === 0) return '';
  const more = items.length > ROWS ? [`and ${items.length - ROWS} more; \`ctxd status --json\` has them all`] : [];
  return `${title}\n${indented([...items.slice(0, ROWS).map(line), ...more].join('\n'))}`;
}

function row({ id, behavior }: { id: string; behavior: string }): string {
  return `${id}  ${oneLine(behavior, 70)}`;
}

function spent({ attempts, costUsd, costComplete }: FeatureView): string {
  return `${count(attempts, 'attempt')}, ${costText(costUsd, costComplete)}`;
}

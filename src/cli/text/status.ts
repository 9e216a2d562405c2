import { spentToday } from '../../core/machine/spend.ts';
import type { State } from '../../core/machine/state.ts';
import { count, duration, listed, oneLine, shortCommit, usd } from '../../core/text.ts';
import { costText, pauseTitle } from '../../core/view/narrate.ts';
import type { FeatureView, StatusView } from '../../core/view/status.ts';
import type { Look } from '../../core/view/worth-a-look.ts';
import {
  describeTotalCost,
  explainBlock,
  type Groups,
  groupFeatures,
  hasFindingToFix,
  plansToShow,
  summarizeLooks,
} from '../../views/overview.ts';
import { indented } from '../terminal/output.ts';

export const NOT_RUNNING = 'No daemon is running. Start one with `ctxd start -d`.';

const ROWS = 10;
const REASONS_SHOWN = 6;

/** Tells what landed and what it cost, what waits for the user, and what is still to come. */
export function statusText(status: StatusView, state: State): string {
  if (status.features.length + status.suggestions.length === 0 && !status.paused) {
    return paragraphs([
      'No features yet. Queue one with `ctxd add "..."`.',
      cost(state),
      driftText(status.drift),
      remoteText(status),
      daemonText(status, state),
    ]);
  }
  const groups = groupFeatures(status);
  const latest = groups.landed[0]?.id;
  return paragraphs([
    headline(status),
    looksText(status),
    plansText(status),
    section(
      `Landed on ${status.targetBranch}, latest first (\`ctxd show ${latest}\`, \`ctxd diff ${latest}\`)`,
      groups.landed,
      (each) => `  (${shortCommit(each.commit ?? '')}, ${spent(each)}${describeTestChanges(each)})`,
    ),
    cost(state),
    needsYou(status, groups),
    section(
      'Active (`ctxd watch` follows it)',
      groups.active,
      (each) => `  (${each.phase}, ${costText(each.costUsd, each.costComplete)})`,
    ),
    section('Queued', groups.queued),
    remoteText(status),
    daemonText(status, state),
  ]);
}

/** `ctxd run` ends with this summary. */
export function summaryText(status: StatusView): string {
  return paragraphs([headline(status), looksText(status), needsYou(status, groupFeatures(status))]);
}

/** The line is for a shell's prompt. It holds no text from an agent or a task list, and is empty while there is nothing to say. */
export function shortText(status: StatusView): string {
  const { counts, features, suggestions, paused, daemon } = status;
  const { needing, active } = groupFeatures(status);
  const waiting = needing.length + suggestions.length;
  const hasWork = counts.active + counts.not_started > 0;
  const parts = [
    features.length > 0 && `${counts.passing}/${features.length} passing`,
    daemon.running && active[0] && `${active[0].id} ${active[0].phase}`,
    waiting > 0 && `${waiting} ${waiting === 1 ? 'needs' : 'need'} you`,
    paused && `paused (${paused.reason})`,
    status.stalled && 'stalled',
    !daemon.running && hasWork && 'stopped',
    features.some(({ costUsd }) => costUsd) && describeTotalCost(status),
  ];
  return parts.filter(Boolean).join(', ');
}

function headline(status: StatusView): string {
  const { counts, features } = status;
  const parts = [
    `${counts.passing} of ${count(features.length, 'feature')} passing`,
    counts.active && `${counts.active} active`,
    counts.blocked && `${counts.blocked} blocked`,
    counts.not_started && `${counts.not_started} not started`,
  ];
  return `${parts.filter(Boolean).join(', ')}; ${describeTotalCost(status)}.`;
}

function plansText(status: StatusView): string {
  const shown = plansToShow(status).slice(-ROWS);
  const rows = shown.flatMap(({ id, title, passing, features, assumptions }) => [
    `${id}  ${oneLine(title, 60)}  (${passing} of ${features.length} passing)`,
    ...assumptions
      .slice(0, ROWS)
      .map(({ question, assumption }) => `     ${oneLine(question, 150)} Assumed: ${oneLine(assumption, 150)}`),
  ]);
  return rows.length === 0 ? '' : `Plans\n${indented(rows.join('\n'))}`;
}

function looksText(status: StatusView): string {
  const summary = summarizeLooks(status);
  const looks = status.worthALook;
  const first = looks[0]?.id;
  if (first === undefined) return summary && `${summary}.`;
  const behaviors = new Map(status.features.map(({ id, behavior }) => [id, behavior]));
  const items = looks.map((look) => ({ ...look, behavior: behaviors.get(look.id) ?? '' }));
  const why = ({ id, reasons }: Look): string => {
    const more =
      reasons.length > REASONS_SHOWN ? [`and ${reasons.length - REASONS_SHOWN} more; see \`ctxd show ${id}\``] : [];
    return `\n${indented([...reasons.slice(0, REASONS_SHOWN), ...more].join('\n'), '     ')}`;
  };
  const toFix = looks.find(hasFindingToFix)?.id;
  const next = [
    `\`ctxd diff ${first}\` shows it, \`ctxd approve ${first}\` ticks it off, \`ctxd undo ${first}\` takes it back.`,
    toFix && `\`ctxd fix ${toFix} [number]\` makes a finding a feature.`,
  ];
  return `${section(summary, items, why)}\n${indented(next.filter(Boolean).join('\n'))}`;
}

function cost(state: State): string {
  const today = spentToday(state, new Date()).usd;
  if (today === 0) return '';
  return `Cost (\`ctxd stats\` has more)\n  ${usd(today)} reported since midnight, with plans, reviews and dispatches`;
}

function needsYou({ paused, suggestions, drift }: StatusView, { needing, heldUp }: Groups): string {
  const why = (feature: FeatureView): string => `\n${indented(explainBlock(feature), '     ')}`;
  const first = suggestions[0]?.id;
  return paragraphs([
    paused ? `${pauseTitle(paused)}\n${indented(paused.message)}` : '',
    section('Blocked', [...needing, ...heldUp], why),
    section(`Suggested (\`ctxd approve ${first}\` queues it, \`ctxd reject ${first}\` drops it)`, suggestions),
    driftText(drift),
  ]);
}

function driftText(drift: StatusView['drift']): string {
  if (!drift || (drift.severity === 'low' && drift.fixBranch === null)) return '';
  const next = drift.fixBranch ? `\`ctxd pr --drift\` proposes the fix on ${drift.fixBranch}` : '`ctxd drift` has more';
  return `Drift was ${drift.severity} at the last check (${next})\n  ${count(drift.issues, 'issue')} in ${listed(drift.files, 3)}`;
}

export function remoteText({ workers, waitingFor }: StatusView): string {
  if (waitingFor) return `Waiting for a remote ${waitingFor}. Run \`ctxd worker\` in another clone.`;
  const rows = workers.map(({ name, roles }) => `${name}  ${roles.join(', ')}`);
  return rows.length === 0 ? '' : `Remote workers\n${indented(rows.join('\n'))}`;
}

function daemonText({ daemon }: StatusView, { job }: State): string {
  if (!daemon.running) return NOT_RUNNING;
  const running = `The daemon is running (pid ${daemon.pid}).`;
  if (!job) return running;
  const elapsed = duration(Date.now() - Date.parse(job.since));
  return `${running} ${job.featureId ?? job.errandId} has been at ${job.task} for ${elapsed}; see \`ctxd logs -f\`.`;
}

function section<Item extends { id: string; behavior: string }>(
  title: string,
  items: Item[],
  remark: (item: Item) => string = () => '',
): string {
  if (items.length === 0) return '';
  const shown = items.slice(0, ROWS);
  const idWidth = Math.max(...shown.map(({ id }) => id.length));
  const rows = shown.map((item) => `${item.id.padEnd(idWidth)}  ${oneLine(item.behavior, 70)}${remark(item)}`);
  if (items.length > ROWS) rows.push(`and ${items.length - ROWS} more; \`ctxd watch\` lists them all`);
  return `${title}\n${indented(rows.join('\n'))}`;
}

function spent({ attempts, costUsd, costComplete }: FeatureView): string {
  return `${count(attempts, 'attempt')}, ${costText(costUsd, costComplete)}`;
}

function describeTestChanges({ testsChangedBy }: FeatureView): string {
  return testsChangedBy.length > 0 ? `; its test was changed by ${listed(testsChangedBy, 3)}` : '';
}

function paragraphs(texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}

import { count, duration, oneLine } from '../../core/text.ts';
import { costText } from '../../core/view/narrate.ts';
import {
  apartText,
  driftText,
  type Figure,
  groupName,
  groupSize,
  NO_TASKS,
  outsideText,
  rateFigures,
  relevanceFigures,
  spendFigures,
} from '../figures.ts';
import type { FileCount } from '../metrics.ts';
import type { TaskRow } from '../record/row.ts';
import type { Group, Stats } from '../stats.ts';
import { TIMELINE_FEATURES } from './chart-data.ts';
import { type Html, html, tableOf } from './html.ts';

const TEXT_SHOWN = 400;

export function taskSections(stats: Stats): Html {
  const groups = stats.groups.map(({ group }) => group);
  if (groups.length === 0) {
    const none = remark(NO_TASKS);
    return html`${section('Results', none, remark(outsideText(stats)))}${stats.episodes.length > 0 && timeline(stats)}`;
  }
  const results = figureTable(groups, (group) => [...rateFigures(group), ...spendFigures(group)]);
  const hasFailures = groups.some(({ failures }) => failures.length > 0);
  return html`${section('Results', remark(apartText(groups)), results, remark(outsideText(stats)))}
${timeline(stats)}
${section('Cost and success over time', overTime(groups))}
${section('Where attempts fail', hasFailures ? chart('failures', 'Failed attempts by place') : remark('No attempt has failed.'))}
${section('Relevance of the context', figureTable(groups, relevanceFigures, true))}
${section('Tasks', taskTable(stats.rows))}`;
}

export function driftSection({ drift }: Stats): Html {
  const trend = drift.length > 1 && chart('drift', 'Drift issues over time');
  return section('Drift in the instruction files', remark(driftText(drift)), trend);
}

export function section(title: string, ...content: (Html | false)[]): Html {
  return html`<section><h2>${title}</h2>${content}</section>`;
}

/** What stands between backticks is a command. */
export function remark(text: string | null): Html {
  const parts = text?.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
  return parts ? html`<p class="quiet">${parts}</p>` : html``;
}

export function chart(id: string, description: string): Html {
  return html`<div class="chart"><canvas id="${id}" role="img" aria-label="${description}"></canvas></div>`;
}

function timeline({ episodes }: Stats): Html {
  const cut = episodes.length > TIMELINE_FEATURES ? ` Only the latest ${TIMELINE_FEATURES} are drawn.` : '';
  return section(
    'Timeline',
    remark(
      `The phases of ${count(episodes.length, 'feature')}, in the order of work. Time when nothing ran is left out.${cut}`,
    ),
    html`<label><input type="checkbox" id="aligned"> Start every feature at zero</label>`,
    html`<div class="scroll" tabindex="0">${chart('timeline', 'The phases of each feature over time')}</div>`,
  );
}

function overTime(groups: readonly Group[]): Html {
  const title = groups.every(({ costComplete }) => costComplete) ? 'Cost so far' : 'Known cost so far; some is unknown';
  const hasCost = groups.some(({ costUsd }) => costUsd !== null);
  return html`<div class="pair">
<div><h3>${hasCost ? title : 'Cost'}</h3>${hasCost ? chart('cost', title) : remark('No agent reported a cost.')}</div>
<div><h3>Full success rate so far</h3>${chart('success', 'Full success rate so far')}</div>
</div>`;
}

/** A column for each group. */
function figureTable(groups: readonly Group[], figuresOf: (group: Group) => Figure[], withFiles = false): Html {
  const columns = groups.map(figuresOf);
  const cell = (figure?: Figure): Html => html`<b>${figure?.value ?? ''}</b><small>${figure?.detail ?? ''}</small>`;
  const rows = (columns[0] ?? []).map(({ label }, index) => [label, ...columns.map((column) => cell(column[index]))]);
  const files = [
    ['Most often missing', ...groups.map(({ mostMissing }) => fileList(mostMissing))],
    ['Most often unused', ...groups.map(({ mostUnused }) => fileList(mostUnused))],
  ];
  const headings = groups.map((group) => html`${groupName(group)}<small>${groupSize(group)}</small>`);
  return tableOf(['', ...headings], withFiles ? [...rows, ...files] : rows);
}

function fileList(files: readonly FileCount[]): Html {
  if (files.length === 0) return html`<small>none known</small>`;
  const lines = files.map(
    ({ path, tasks }) => html`<div><code>${path}</code> <span class="quiet">${count(tasks, 'task')}</span></div>`,
  );
  return html`${lines}`;
}

function taskTable(rows: readonly TaskRow[]): Html {
  const cells = rows.toReversed().map((row) => {
    const last = row.outcome === 'passed' ? undefined : row.failures.at(-1);
    return [
      row.id,
      html`${oneLine(row.behavior, TEXT_SHOWN)}<small>${oneLine(last?.message ?? '', TEXT_SHOWN)}</small>`,
      html`<span class="${row.outcome}">${row.outcome}</span><small>${row.blockReason}</small>`,
      row.attempts,
      duration(row.durationMs),
      costText(row.costUsd, row.costComplete),
      row.stamp.model ?? 'unknown',
    ];
  });
  const table = tableOf(['Feature', 'Behaviour', 'Outcome', 'Attempts', 'Time', 'Cost', 'Model'], cells);
  return html`<div class="tasks">${table}</div>`;
}

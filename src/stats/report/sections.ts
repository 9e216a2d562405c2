import { count, duration, oneLine } from '../../core/text.ts';
import { costText } from '../../core/view/narrate.ts';
import { ARMS } from '../../experiments/ab/file.ts';
import type { AbResult } from '../../experiments/ab/results.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import {
  apartText,
  differenceText,
  driftText,
  escalatedText,
  type Figure,
  groupName,
  groupSize,
  intervalName,
  METRIC_LABELS,
  NO_TASKS,
  neededPersonText,
  outsideText,
  rateFigures,
  relevanceFigures,
  spendFigures,
  valueText,
} from '../figures.ts';
import type { FileCount } from '../metrics.ts';
import type { TaskRow } from '../record/rows.ts';
import { type Group, localDay, type Stats } from '../stats.ts';

/** A canvas has a greatest height. */
export const TIMELINE_FEATURES = 400;
const TEXT_SHOWN = 400;

export function taskSections(stats: Stats): Html {
  const groups = stats.groups.map(({ group }) => group);
  if (groups.length === 0) {
    const none = remark(NO_TASKS);
    return html`${section('Results', none, remark(neededPersonText(stats)), remark(outsideText(stats)))}${stats.episodes.length > 0 && timeline(stats)}`;
  }
  const results = figureTable(groups, (group) => [...rateFigures(group), ...spendFigures(group)]);
  const hasFailures = groups.some(({ failures }) => failures.length > 0);
  return html`${section('Results', remark(apartText(groups)), results, remark(neededPersonText(stats)), remark(escalatedText(stats)), remark(outsideText(stats)))}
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

function section(title: string, ...content: (Html | false)[]): Html {
  return html`<section><h2>${title}</h2>${content}</section>`;
}

/** What stands between backticks is a command. */
function remark(text: string | null): Html {
  const parts = text?.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
  return parts ? html`<p class="quiet">${parts}</p>` : html``;
}

function chart(id: string, description: string): Html {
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

function figureTable(groups: readonly Group[], figuresOf: (group: Group) => Figure[], withFiles = false): Html {
  const columns = groups.map(figuresOf);
  const cell = (figure?: Figure): Html => html`<b>${figure?.value ?? ''}</b><small>${figure?.detail ?? ''}</small>`;
  const rows = (columns[0] ?? []).map(({ label }, index) => [label, ...columns.map((column) => cell(column[index]))]);
  const files = [
    ['Most often missing', ...groups.map(({ mostMissing }) => fileList(mostMissing))],
    ['Most often unused', ...groups.map(({ mostUnused }) => fileList(mostUnused))],
  ];
  const headings = groups.map((group) => html`${groupName(group)}<small>${groupSize(group)}</small>`);
  return table(['', ...headings], withFiles ? [...rows, ...files] : rows);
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
  const tasks = table(['Feature', 'Behaviour', 'Outcome', 'Attempts', 'Time', 'Cost', 'Model'], cells);
  return html`<div class="tasks">${tasks}</div>`;
}

const SMALLEST_P_SHOWN = 0.001;

export function experimentsSection(experiments: readonly AbResult[]): Html {
  if (experiments.length === 0) return section('Experiments', remark('None has run. `ctxd ab FILE` runs one.'));
  return section('Experiments', ...experiments.map(experiment));
}

function experiment(result: AbResult, index: number): Html {
  const { name, metric, arms, n, at, complete, improvement } = result;
  const cell = (value: number | null): string => (value === null ? 'unknown' : valueText(value, metric));
  const rows = ARMS.map((arm) => [arm, arms[arm].description, cell(result[arm])]);
  return html`<article><h3>${name}</h3>
${remark(`${count(n, 'task')}, last run on ${localDay(at)}${complete ? '' : '; unfinished, so this may change'}.`)}
<div class="pair">${table(['Arm', 'Settings', METRIC_LABELS[metric]], rows)}
<div class="effect"><p>${verdict(result)}</p>${improvement !== null && chart(`experiment-${index}`, 'The effect and its interval')}</div>
</div></article>`;
}

function verdict({ metric, improvement, interval, pValue, isSignificant }: AbResult): Html {
  if (improvement === null || pValue === null) return html`The arms cannot be compared on this metric.`;
  const signed = (value: number): string => differenceText(value, metric, '−');
  const range = interval
    ? `${intervalName(metric)} ${interval.map(signed).join(' to ')}`
    : 'too few tasks for an interval';
  const p = pValue < SMALLEST_P_SHOWN ? `p < ${SMALLEST_P_SHOWN}` : `p = ${pValue.toFixed(3)}`;
  const finding = isSignificant
    ? `The test arm is ${improvement > 0 ? 'better' : 'worse'}.`
    : 'No difference is shown.';
  return html`<b>${finding}</b> Improvement ${signed(improvement)}; ${range}; ${p}.`;
}

function table(headings: readonly Part[], rows: readonly (readonly Part[])[]): Html {
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  const body = rows.map(
    ([first = '', ...cells]) =>
      html`<tr><th scope="row">${first}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

import { count } from '../../core/text.ts';
import { ARMS } from '../../experiments/ab/file.ts';
import type { AbResult } from '../../experiments/ab/result.ts';
import { differenceText, intervalName, METRIC_LABELS, valueText } from '../ab-figures.ts';
import { localDay } from '../stats.ts';
import { type Html, html, tableOf } from './html.ts';
import { chart, remark, section } from './sections.ts';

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
<div class="pair">${tableOf(['Arm', 'Settings', METRIC_LABELS[metric]], rows)}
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

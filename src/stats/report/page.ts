import { createHash } from 'node:crypto';
import { oneLine } from '../../core/text.ts';
import type { AbResult } from '../../experiments/ab/results.ts';
import { readPackageFile } from '../../files/package.ts';
import { Html, html } from '../../views/html.ts';
import { groupName } from '../figures.ts';
import type { TaskRow } from '../record/rows.ts';
import type { Selection, Stats } from '../stats.ts';
import { driftSection, experimentsSection, TIMELINE_FEATURES, taskSections } from './sections.ts';

interface Report {
  name: string;
  stats: Stats;
  selection: Selection;
  experiments: AbResult[];
}

/** Returns one page that needs no other file. Its policy lets it load nothing and run only ctxd's two scripts. */
export function reportPage({ name, stats, selection, experiments }: Report): string {
  const scripts = [readChartLibrary(), readPackageFile('config/report/charts.js')];
  const allowed = scripts.map((script) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`);
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src ${allowed.join(' ')}`;
  // Without a `<`, no text can end its script element.
  const data = JSON.stringify(chartData(stats, experiments)).replaceAll('<', '\\u003c');
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${name}: ctxd report</title>
<style>${new Html(readPackageFile('config/web/theme.css') + readPackageFile('config/report/report.css'))}</style>
</head>
<body>
<main>
<h1>${name}</h1>
<p class="quiet">Written by ctxd on ${timeText(Date.now())}. ${selectionText(selection)}</p>
${taskSections(stats)}
${experimentsSection(experiments)}
${driftSection(stats)}
</main>
<script type="application/json" id="data">${new Html(data)}</script>
${scripts.map((script) => html`<script>${new Html(script)}</script>\n`)}</body>
</html>
`.markup;
}

function readChartLibrary(): string {
  return readPackageFile('dist/chart.umd.min.js').replace(/^\/\/# sourceMappingURL=.*$/m, '');
}

function selectionText({ since, until, agent, model, strategy, kind }: Selection): string {
  const filters = { since: since && timeText(since), before: until && timeText(until), agent, model, strategy, kind };
  const given = Object.entries(filters).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return given.length === 0 ? '' : `Only tasks that match: ${given.join('; ')}.`;
}

function timeText(time: number): string {
  return new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
}

interface Point {
  x: number;
  y: number;
}

/** `config/report/charts.js` draws this, so the two must change together. Times are in milliseconds. */
interface ChartData {
  timeline: { id: string; behavior: string; jobs: { phase: string; at: number; ms: number }[] }[];
  groups: { name: string; cost: Point[]; success: Point[]; failures: Record<string, number> }[];
  experiments: { effect: number | null; interval: [number, number] | null; isCost: boolean }[];
  drift: Point[];
}

function chartData({ episodes, groups, drift }: Stats, experiments: readonly AbResult[]): ChartData {
  return {
    timeline: episodes.slice(-TIMELINE_FEATURES).map(({ feature: { spec }, jobs }) => ({
      id: spec.id,
      behavior: oneLine(spec.behavior, 70),
      jobs: jobs.map(({ task, startedAt, durationMs }) => ({ phase: task, at: Date.parse(startedAt), ms: durationMs })),
    })),
    groups: groups.map(({ group, rows }) => ({
      name: oneLine(groupName(group), 90),
      cost: runningCost(rows),
      success: runningSuccess(rows),
      failures: Object.fromEntries(group.failures.map(({ place, attempts }) => [place, attempts])),
    })),
    experiments: experiments.map(({ improvement, interval, metric }) => ({
      effect: improvement,
      interval,
      isCost: metric === 'costPerSuccess',
    })),
    drift: drift.map(({ at, issues }) => ({ x: Date.parse(at), y: issues })),
  };
}

function runningCost(rows: readonly TaskRow[]): Point[] {
  let total = 0;
  return rows.flatMap(({ endedAt, costUsd }) => {
    total += costUsd ?? 0;
    return costUsd === null ? [] : { x: Date.parse(endedAt), y: total };
  });
}

function runningSuccess(rows: readonly TaskRow[]): Point[] {
  let successes = 0;
  return rows
    .filter(({ outcome }) => outcome !== 'open')
    .map(({ endedAt, outcome }, index) => {
      successes += outcome === 'passed' ? 1 : 0;
      return { x: Date.parse(endedAt), y: successes / (index + 1) };
    });
}

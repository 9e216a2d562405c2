import { activeFeature } from '../../core/machine/state.ts';
import { count, duration, oneLine } from '../../core/text.ts';
import { localTime } from '../../core/view/narrate.ts';
import type { StatusView } from '../../core/view/status.ts';
import { describeLooks, unrated } from '../../core/view/worth-a-look.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import { describeTotalCost, plansToShow } from '../../views/overview.ts';
import type { Live, Step } from '../live.ts';
import type { Site } from '../site.ts';
import type { Page } from './layout.ts';
import { badge, empty, prose } from './parts.ts';
import { GROUP_TITLES, type Group, groupRows, reasonList, rowList } from './rows.ts';

const ROWS = 8;

export function boardPage(site: Site): Page {
  const { status, state } = site.live;
  if (status.features.length + status.suggestions.length === 0 && !state.job) {
    const body = html`<div class="empty"><h1>No features yet</h1>
<p>Describe one behaviour, and ctxd has it tested, built and landed.</p>
<p><a class="button primary" href="${site.href('/add')}">Add a feature</a></p></div>`;
    return { title: 'Board', tab: '/', body };
  }
  const groups = groupRows(status);
  const section = (group: Group, whenEmpty: string | null, remark: Part = null): Part => {
    const rows = groups[group];
    if (rows.length === 0 && whenEmpty === null) return null;
    return html`<section id="${group}"><h2>${GROUP_TITLES[group]} <small>${rows.length}</small></h2>
${rows.length === 0 ? empty(whenEmpty ?? '') : [rowList(site, group, rows.slice(0, ROWS)), remark]}
${rows.length > ROWS && html`<p><a href="${site.href('/features', { group })}">Show all ${rows.length}</a></p>`}
</section>`;
  };
  const looks = describeLooks(groups.look.length, unrated(state).length);
  const body = html`${headline(status)}
<div class="columns">
<div>${section('look', `${looks || 'No landed feature is left to rate'}.`, html`<p class="quiet">${looks}.</p>`)}${section('needs', 'Nothing waits for you.')}</div>
<div>${nowSection(site)}${plansSection(status)}${section('queued', null)}${section('landed', null)}</div>
</div>`;
  return { title: groups.needs.length > 0 ? `(${groups.needs.length}) Board` : 'Board', tab: '/', body };
}

function headline(status: StatusView): Html {
  const { counts, features, targetBranch } = status;
  const parts = [
    targetBranch && `on ${targetBranch}`,
    counts.blocked && `${counts.blocked} blocked`,
    counts.not_started && `${counts.not_started} not started`,
    describeTotalCost(status),
  ];
  return html`<h1>${counts.passing} of ${count(features.length, 'feature')} passing</h1>
<p class="quiet">${parts.filter(Boolean).join(' · ')}</p>`;
}

function nowSection(site: Site): Html {
  const { state, status, steps } = site.live;
  const { job } = state;
  if (!job || !status.daemon.running) {
    return html`<section id="now"><h2>Now</h2>${empty(explainIdle(site.live))}</section>`;
  }
  const spec = job.errandId ? undefined : activeFeature(state)?.spec;
  const title = spec
    ? html`<a href="${site.featureHref(spec.id)}"><b>${spec.id}</b> ${oneLine(spec.behavior, 240)}</a>`
    : html`<b>${job.errandId ?? ''}</b> A one-off job`;
  const parts = [job.agent, job.attempt && `attempt ${job.attempt}`, `since ${localTime(job.since)}`];
  return html`<section id="now"><h2>Now</h2><div class="card stack">
<p>${title}</p>
<p class="quiet">${badge('busy', job.task)} ${parts.filter(Boolean).join(' · ')}</p>
${steps.length > 0 && html`<ol class="steps">${steps.map((step) => html`<li>${describeStep(step)}</li>`)}</ol>`}
</div></section>`;
}

function plansSection(status: StatusView): Part {
  const shown = plansToShow(status).slice(-ROWS);
  const rows = shown.map(({ id, title, features, passing, assumptions }) => {
    const assumed = assumptions.map(({ question, assumption }) => `${question} Assumed: ${assumption}`);
    return html`<li><span><b>${id}</b> ${title}</span> <small>${passing} of ${features.length} passing</small>${reasonList(assumed)}</li>`;
  });
  return rows.length > 0 && html`<section id="plans"><h2>Plans</h2><ul class="card rows">${rows}</ul></section>`;
}

function explainIdle({ status: { daemon, paused, counts } }: Live): string {
  if (!daemon.running) return 'No daemon is running. Start one with `ctxd start -d`.';
  if (paused) return 'No step starts while the daemon is paused.';
  if (counts.active + counts.not_started > 0) return 'Between steps.';
  return counts.blocked > 0 ? 'What is left waits for you.' : 'Nothing to do.';
}

function describeStep(step: Step): Part {
  switch (step.type) {
    case 'tool':
      return html`<b>${oneLine(step.name)}</b> ${oneLine(step.detail)}`;
    case 'check':
      return `$ ${oneLine(step.command)}`;
    case 'checked':
      if (step.red !== null) return html`<b class="red">✗</b> ${oneLine(step.command)}: ${oneLine(step.red)}`;
      return html`<b class="green">✓</b> ${oneLine(step.command)} (${duration(step.durationMs)})`;
    default:
      return prose(oneLine(step.text, 300));
  }
}

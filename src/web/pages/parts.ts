import { excerpt } from '../../core/text.ts';
import type { FeatureView } from '../../core/view/status.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import type { Action } from '../actions.ts';
import type { Site } from '../site.ts';

const LONGEST_TEXT = 20_000;

/** Shows text as it was written, with what is between backticks as code. */
export function prose(text: string): Html {
  const pieces = excerpt(text, LONGEST_TEXT).split(/`([^`\n]+)`/);
  return html`<span class="prose">${pieces.map((piece, index) => (index % 2 ? html`<code>${piece}</code>` : piece))}</span>`;
}

export function output(text: string): Part {
  return text.trim() !== '' && html`<pre tabindex="0">${excerpt(text.trimEnd(), LONGEST_TEXT)}</pre>`;
}

export function empty(text: string): Html {
  return html`<p class="empty">${prose(text)}</p>`;
}

export function facts(rows: string[][]): Html {
  return html`<dl class="card facts">${rows.map(([name = '', value = '']) => html`<dt>${name}</dt><dd>${prose(value)}</dd>`)}</dl>`;
}

export function badge(tone: 'good' | 'bad' | 'busy' | 'ask' | 'idle', text: string): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function stateBadge({ state, phase, blocked, supersededBy }: FeatureView): Html {
  if (supersededBy) return badge('idle', 'superseded');
  if (blocked?.reason === 'dependency') return badge('idle', 'waiting');
  if (blocked?.reason === 'agent_blocked') return badge('ask', 'question');
  if (blocked?.reason === 'manual') return badge('bad', 'set aside');
  if (blocked) return badge(blocked.reason === 'needs_approval' ? 'ask' : 'bad', blocked.reason.replaceAll('_', ' '));
  if (state === 'active') return badge('busy', phase ?? state);
  return state === 'passing' ? badge('good', state) : badge('idle', 'queued');
}

/** The form's id is its own, so that a live update never moves typed text or a click to another feature's form. */
export function form(site: Site, action: Action, id: string, fields: Part, key = id): Html {
  return html`<form id="${action}-${key}" method="post" action="${site.href('/actions')}" data-action="${action}" data-id="${id}">${fields}</form>`;
}

export function button(site: Site, action: Action, id: string, label: string, look = ''): Html {
  return form(site, action, id, html`<button class="${look}">${label}</button>`);
}

export function tabs(label: string, items: { text: Part; href: string; isCurrent: boolean }[]): Html {
  const links = items.map(
    ({ text, href, isCurrent }) => html`<a href="${href}" aria-current="${isCurrent ? 'page' : 'false'}">${text}</a>`,
  );
  return html`<nav class="tabs" aria-label="${label}">${links}</nav>`;
}

export function pager(page: number, pages: number, href: (page: number) => string): Part {
  if (pages <= 1) return null;
  return html`<nav class="pager" aria-label="Pages">
${page > 1 && html`<a rel="prev" href="${href(page - 1)}">← Previous</a>`}
<span>Page ${page} of ${pages}</span>
${page < pages && html`<a rel="next" href="${href(page + 1)}">Next →</a>`}
</nav>`;
}

import { KINDS } from '../../core/kinds.ts';
import { html } from '../../views/html.ts';
import type { Site } from '../site.ts';
import type { Page } from './layout.ts';
import { form, prose } from './parts.ts';

export function errorPage(site: Site, message: string): Page {
  const body = html`<h1>This cannot be shown</h1>
<p class="banner bad">${prose(message)}</p>
<p><a href="${site.href('/')}">Back to the board</a></p>`;
  return { title: 'Error', tab: null, body };
}

export function reportPage(site: Site): Page {
  const body = html`<iframe id="report" title="The report" sandbox="allow-scripts" src="${site.href('/report/page')}"></iframe>`;
  return { title: 'Report', tab: '/report', body };
}

export function addPage(site: Site): Page {
  const fields = html`<label>Behaviour <small>One thing that can be observed.</small>
<textarea name="behavior" rows="4" required autofocus placeholder="GET /health returns 200"></textarea></label>
<label>Verify <small>A shell line that exits 0 once it is there. Without one, the Planner writes a test.</small>
<input name="verify" class="code" autocapitalize="off" autocomplete="off" spellcheck="false"></label>
<label>After <small>The ids of features that must pass first.</small>
<input name="after" autocapitalize="off" autocomplete="off"></label>
<label>Kind <select name="kind">${KINDS.map((kind) => html`<option>${kind}</option>`)}</select></label>
<button class="primary">Queue it</button>`;
  const body = html`<h1>Add a feature</h1><div class="card stack narrow">${form(site, 'add', '', fields)}</div>`;
  return { title: 'Add a feature', tab: '/add', body };
}

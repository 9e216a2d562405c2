import { KINDS } from '../../core/kinds.ts';
import { html } from '../../views/html.ts';
import type { Site } from '../site.ts';
import type { Page } from './layout.ts';
import { form } from './parts.ts';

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

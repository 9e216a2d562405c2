import { type Html, html, type Part } from '../../stats/report/html.ts';
import type { Detail } from '../../views/detail.ts';
import { needsPerson } from '../../views/overview.ts';
import type { Action } from '../actions.ts';
import type { Site } from '../site.ts';
import { button, form, prose } from './parts.ts';
import { reasonList } from './rows.ts';

/** Says what a feature waits for, and offers the commands that apply to it now. */
export function decisions(site: Site, detail: Detail): Part {
  const { id, state, blocked, supersededBy } = detail;
  if (supersededBy) return null;
  if (state === 'passing') return ratingControls(site, detail);
  const write = (action: Action, label: string, submit: string, isRequired: boolean): Html => {
    const field = html`<label>${label}<textarea name="note" rows="2" ${isRequired && html`required`}></textarea></label>`;
    return form(site, action, id, [field, html`<button class="${action === 'retry' && 'primary'}">${submit}</button>`]);
  };
  const why = blocked && html`<p>${prose(blocked.message)}</p>`;
  if (!needsPerson(detail)) {
    return html`${why}<details id="note" class="stack"><summary>Add a note</summary>
${write('note', 'A note for every later prompt', 'Add the note', true)}</details>`;
  }
  const retry = write('retry', 'A note for the Worker, if you like', 'Retry', false);
  const controls: Record<string, Html> = {
    needs_approval: html`<div class="buttons">${button(site, 'approve', id, 'Approve', 'primary')}${button(site, 'reject', id, 'Reject')}</div>
<details id="instead"><summary>Retry with a note instead</summary>${retry}</details>`,
    agent_blocked: write('retry', 'Your answer', 'Answer', true),
  };
  return html`<div class="card stack waiting">${why}${controls[blocked?.reason ?? ''] ?? retry}</div>`;
}

function ratingControls(site: Site, { id, approved }: Detail): Html {
  const looks = site.live.status.worthALook;
  const index = looks.findIndex((look) => look.id === id);
  const next = looks[index + 1] ?? looks.find((look) => look.id !== id);
  return html`${reasonList(looks[index]?.reasons ?? [])}<div class="buttons">
${approved !== null && html`<span class="quiet">You ${approved ? 'approved' : 'rejected'} it.</span>`}
${approved !== true && button(site, 'approve', id, 'Approve', approved === null ? 'primary' : '')}
${approved !== false && button(site, 'reject', id, 'Reject')}
${next ? html`<a id="next" href="${site.featureHref(next.id)}">Next worth a look: ${next.id} →</a>` : null}
</div>`;
}

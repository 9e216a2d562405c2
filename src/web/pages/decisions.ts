import { landedDependents } from '../../core/machine/undo.ts';
import { listed } from '../../core/text.ts';
import type { OpenFinding } from '../../core/view/worth-a-look.ts';
import type { Detail } from '../../views/detail.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import { needsPerson } from '../../views/overview.ts';
import type { Action } from '../actions.ts';
import type { Site } from '../site.ts';
import { badge, button, form, prose } from './parts.ts';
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
  return html`<div class="card stack waiting">${why}${controls[blocked?.reason ?? ''] ?? retry}${detail.commit !== null && undoControls(site, id)}</div>`;
}

function ratingControls(site: Site, { id, approved }: Detail): Html {
  const looks = site.live.status.worthALook;
  const index = looks.findIndex((look) => look.id === id);
  const next = looks[index + 1] ?? looks.find((look) => look.id !== id);
  return html`${reasonList(looks[index]?.reasons ?? [])}<div class="buttons">
${approved !== null && html`<span class="quiet">You ${approved ? 'approved' : 'rejected'} it.</span>`}
${approved !== true && button(site, 'approve', id, 'Approve', approved === null ? 'primary' : '')}
${approved !== false && button(site, 'reject', id, 'Reject')}
${undoControls(site, id)}
${next ? html`<a id="next" href="${site.featureHref(next.id)}">Next worth a look: ${next.id} →</a>` : null}
</div>`;
}

function undoControls(site: Site, id: string): Html {
  const { state } = site.live;
  const queued = state.oneOffs.find(({ errand }) => errand.task === 'undo' && errand.featureIds.includes(id));
  const progress = state.job?.errandId === queued?.id ? 'being verified' : 'waits for its turn';
  const dependents = landedDependents(state, [id]).map(({ spec }) => spec.id);
  const consent =
    dependents.length > 0 &&
    html`<label><input type="checkbox" id="with-${dependents.join()}" name="dependents" value="${dependents.join()}" required>
Also take back what depends on it: ${listed(dependents, 20)}</label>`;
  return html`<details id="undo"><summary>Undo… ${queued !== undefined && badge('busy', progress)}</summary><div class="card stack">
<p>ctxd lands a verified commit that takes ${id} and its tests back. On a conflict or a red check, nothing changes.</p>
${form(site, 'undo', id, [consent, html`<button class="danger">Undo ${id}</button>`])}
<p class="quiet">Where later work is in the way:</p>${button(site, 'queue-removal', id, 'Have a Worker remove it')}
</div></details>`;
}

/** Offers to queue a feature that puts a landed finding right, or names the one that will. */
export function fixControl(site: Site, id: string, finding: OpenFinding | undefined): Part {
  if (!finding) return null;
  const { number, queuedAs } = finding;
  if (queuedAs) return html`<p>Queued as <a href="${site.featureHref(queuedAs)}">${queuedAs}</a>.</p>`;
  const fields = html`<input type="hidden" name="finding" value="${number}"><button>Queue a fix</button>`;
  return form(site, 'fix', id, fields, `${id}-${number}`);
}

import { count, listed, oneLine, shortCommit } from '../../core/text.ts';
import { costText } from '../../core/view/narrate.ts';
import type { FeatureView, StatusView } from '../../core/view/status.ts';
import { type Html, html, type Part } from '../../views/html.ts';
import { groupFeatures } from '../../views/overview.ts';
import type { Site } from '../site.ts';
import { badge, button, prose, stateBadge } from './parts.ts';

/** A row is a feature, or a suggestion, which is no feature yet. */
export interface Row {
  id: string;
  behavior: string;
  feature: FeatureView | null;
  reasons: string[];
}

export const GROUP_TITLES = { needs: 'Needs you', look: 'Worth a look', queued: 'To do', landed: 'Landed' };
export type Group = keyof typeof GROUP_TITLES;

const REASONS_SHOWN = 4;

export function groupRows(status: StatusView): Record<Group, Row[]> {
  const { needing, active, queued, heldUp, landed } = groupFeatures(status);
  const toRow = (feature: FeatureView): Row => {
    const { id, behavior, blocked } = feature;
    return { id, behavior, feature, reasons: blocked ? [blocked.message] : [] };
  };
  const landedRows = new Map(landed.map((feature) => [feature.id, toRow(feature)]));
  const suggested = status.suggestions.map(({ id, behavior }) => ({ id, behavior, feature: null, reasons: [] }));
  return {
    needs: [...needing.map(toRow), ...suggested],
    look: status.worthALook.flatMap(({ id, reasons }) => {
      const row = landedRows.get(id);
      return row ? { ...row, reasons } : [];
    }),
    queued: [...active, ...queued, ...heldUp].map(toRow),
    landed: [...landedRows.values()],
  };
}

export function rowList(site: Site, group: string, rows: Row[]): Html {
  return html`<ul class="card rows">${rows.map((row) => renderRow(site, group, row))}</ul>`;
}

export function suggestionButtons(site: Site, id: string): Html {
  return html`<div class="buttons">${button(site, 'approve', id, 'Queue it')}${button(site, 'reject', id, 'Drop it')}</div>`;
}

export function reasonList(reasons: string[], most = reasons.length): Part {
  const more = reasons.length - most;
  const shown = [...reasons.slice(0, most), ...(more > 0 ? [`and ${more} more`] : [])];
  const items = shown.map((reason) => html`<li>${prose(oneLine(reason, 400))}</li>`);
  return items.length > 0 && html`<ul class="reasons">${items}</ul>`;
}

function renderRow(site: Site, group: string, { id, behavior, feature, reasons }: Row): Html {
  return html`<li id="${group}-row-${id}">
<a data-row href="${site.featureHref(id)}"><b>${id}</b> <span>${oneLine(behavior, 240)}</span></a>
<span class="meta">${feature ? [summarize(feature), stateBadge(feature)] : badge('ask', 'suggested')}</span>
${reasonList(reasons, REASONS_SHOWN)}
${!feature && suggestionButtons(site, id)}
</li>`;
}

function summarize({ state, dependsOn, attempts, commit, costUsd, costComplete, approved }: FeatureView): Part {
  const parts = [
    state === 'not_started' && dependsOn.length > 0 && `after ${listed(dependsOn, 2)}`,
    attempts > 1 && count(attempts, 'attempt'),
    costUsd !== null && costText(costUsd, costComplete),
    approved !== null && (approved ? 'approved' : 'rejected'),
    state === 'passing' && commit && shortCommit(commit),
  ];
  return html`<span>${parts.filter(Boolean).join(' · ')}</span>`;
}

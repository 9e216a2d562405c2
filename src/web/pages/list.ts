import { html } from '../../views/html.ts';
import type { Site } from '../site.ts';
import type { Page } from './layout.ts';
import { empty, pager, tabs } from './parts.ts';
import { GROUP_TITLES, groupRows, type Row, rowList } from './rows.ts';

const ROWS = 100;

export function listPage(site: Site, asked: { group: string; find: string; page: number }): Page {
  const { find } = asked;
  const groups = groupRows(site.live.status);
  const words = find.toLowerCase().match(/\S+/g) ?? [];
  const matches = ({ id, behavior, feature }: Row): boolean => {
    const text = `${id} ${feature?.state ?? 'suggested'} ${behavior}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const all = { group: '', title: 'All', rows: [...groups.needs, ...groups.queued, ...groups.landed].filter(matches) };
  const choices = Object.entries(GROUP_TITLES).map(([group, title]) => ({
    group,
    title,
    rows: groups[group as keyof typeof groups].filter(matches),
  }));
  const { group, rows } = choices.find((choice) => choice.group === asked.group) ?? all;
  const pages = Math.ceil(rows.length / ROWS);
  const page = Math.min(asked.page, pages);
  const links = [all, ...choices].map((choice) => ({
    text: html`${choice.title} <small>${choice.rows.length}</small>`,
    href: site.href('/features', { group: choice.group, find }),
    isCurrent: choice.group === group,
  }));
  const whenEmpty = words.length > 0 ? `No feature here matches "${find}".` : 'There is no feature here.';
  const body = html`<h1>Features</h1>
<form role="search" action="/features">
<input type="hidden" name="token" value="${site.token}"><input type="hidden" name="group" value="${group}">
<input id="find" type="search" name="find" value="${find}" aria-label="Find" placeholder="Find by id, state or words">
<button>Find</button>
</form>
${tabs('Groups', links)}
${rows.length === 0 ? empty(whenEmpty) : rowList(site, 'list', rows.slice((page - 1) * ROWS, page * ROWS))}
${pager(page, pages, (other) => site.href('/features', { group, find, page: other }))}`;
  return { title: 'Features', tab: '/features', body };
}

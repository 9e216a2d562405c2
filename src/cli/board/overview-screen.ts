import { count, oneLine } from '../../core/text.ts';
import { pauseTitle } from '../../core/view/narrate.ts';
import type { StatusView } from '../../core/view/status.ts';
import { describeTotalCost, summarizeLooks } from '../../views/overview.ts';
import { clamp, type Row, type Size, wrappedTo } from '../terminal/layout.ts';
import { paint, withCommands } from '../terminal/output.ts';
import { stepLine } from '../text/activity.ts';
import { type Item, type Items, idColumnWidth, itemRow, whyItWaits } from './items.ts';
import type { Live } from './live.ts';
import { clock, nowLines } from './now.ts';

interface Overview {
  live: Live;
  items: Items;
  selectedId: string | undefined;
  filter: string;
  now: number;
}

/** The list keeps this many rows while the other sections take their share. */
const LEAST_LIST_ROWS = 3;
const LEAST_RECENT_ROWS = 3;
const MOST_FEED_ROWS = 10;
const FEED_SHARE = 0.4;

/** The board's first screen shows, from the top, what needs the user, what is worth a look, what runs, every other feature, and what just happened. */
export function overviewScreen(overview: Overview, { width, height }: Size): Row[] {
  const { live, items, now } = overview;
  const top = [
    headerRow(live),
    ...pauseSection(live.status, now, { width, height: clamp(Math.floor(height / 8), 1, 5) }),
    ...needsSection(overview, { width, height: Math.max(2, Math.floor(height / 4)) }),
    ...looksSection(overview, { width, height: Math.max(2, Math.floor(height / 4)) }),
    { title: 'Now', remark: '' },
    ...nowLines(live, width - 2, now).map(indent),
  ];

  // The feed's rows are set aside while there is work, so that the list does not jump with each line and each step.
  const free = height - top.length - 1;
  const isWorking =
    live.status.daemon.running && (live.state.job !== null || (live.state.activeId && !live.state.pause));
  const feedRows = isWorking
    ? clamp(Math.floor(free * FEED_SHARE), 0, Math.min(MOST_FEED_ROWS, free - LEAST_LIST_ROWS))
    : 0;
  const feedLines = live.feed.lines(feedRows);
  const feed = Array.from({ length: feedRows }, (_, row) => indent(feedLines[row] ?? ''));

  const list = listSection(overview, { width, height: free - feedRows });
  const recentRows = free - feedRows - Math.max(1, items.others.length) - 1;
  const recent = recentRows < LEAST_RECENT_ROWS ? [] : recentSection(live, recentRows);
  return [...top, ...feed, ...list, ...recent];
}

function headerRow({ repository, status }: Live): Row {
  const { counts, features, targetBranch } = status;
  const place = oneLine(targetBranch ? `${repository} → ${targetBranch}` : repository);
  const progress = `${counts.passing}/${features.length} passing, ${describeTotalCost(status)}`;
  return { left: ` ${paint.bold('ctxd')}  ${place}`, right: `${progress}  ${daemonMark(status)} ` };
}

function daemonMark({ daemon, paused, stalled }: StatusView): string {
  if (!daemon.running) return paint.red('○ stopped');
  if (stalled) return paint.red('● stalled');
  return paused ? paint.yellow('● paused') : paint.green('● running');
}

/** `height` is for the message; the title comes on top. So it is with the other sections. */
function pauseSection({ paused }: StatusView, now: number, size: Size): Row[] {
  if (!paused) return [];
  return [
    { title: paint.yellow(pauseTitle(paused)), remark: paused.until ? `in ${clock(now, paused.until)}` : '' },
    ...wrappedTo(indent(oneLine(paused.message, 1500)), size).map(withCommands),
  ];
}

/** Below its row, the selected item says why it waits. While the cursor is elsewhere, the first does. */
function needsSection({ items: { needing }, selectedId }: Overview, { width, height }: Size): Row[] {
  const explained = needing.find(({ id }) => id === selectedId) ?? needing[0];
  if (!explained) return [];
  const whyRows = Math.max(Math.floor(height / 2), Math.min(height - needing.length, 4));
  const why = wrappedTo(indent(indent(whyItWaits(explained))), { width, height: whyRows }).map(withCommands);
  const { rows, range } = itemRows(needing, selectedId, { width, height }, { item: explained, rows: why });
  return [{ title: paint.red(`Needs you (${needing.length})`), remark: range }, ...rows];
}

/** Below its row, the selected feature gives its reasons. While the cursor is elsewhere, the first does. */
function looksSection({ live, items: { looks }, selectedId }: Overview, { width, height }: Size): Row[] {
  const explained = looks.find(({ id }) => id === selectedId) ?? looks[0];
  if (!explained) return [];
  const reasons = explained.look?.reasons ?? [];
  const room = Math.max(Math.floor(height / 2), height - looks.length);
  const told = reasons.slice(0, room).map((reason, index) => ({
    left: indent(indent(reason)),
    right: index === room - 1 && reasons.length > room ? paint.dim(`+${reasons.length - room} `) : '',
  }));
  const { rows, range } = itemRows(looks, selectedId, { width, height }, { item: explained, rows: told });
  return [{ title: paint.yellow(summarizeLooks(live.status)), remark: range }, ...rows];
}

function listSection({ items, selectedId, filter }: Overview, size: Size): Row[] {
  const { rows, range } = itemRows(items.others, selectedId, size);
  const title = filter ? `${count(items.others.length, 'feature')} with "${oneLine(filter, 30)}"` : 'Features';
  const none = indent(
    paint.dim(items.looks.length > 0 || (items.needing.length > 0 && !filter) ? 'No others.' : 'None.'),
  );
  return [{ title, remark: range }, ...(rows.length > 0 ? rows : [none])];
}

function recentSection({ recent }: Live, height: number): Row[] {
  if (recent.length === 0) return [];
  return [{ title: 'Recent', remark: '' }, ...recent.slice(-height).map((entry) => indent(stepLine(entry) ?? ''))];
}

/** Gives the rows around the cursor, with a note below one item, and says which they are if some are out of sight. */
function itemRows(
  items: Item[],
  selectedId: string | undefined,
  { width, height }: Size,
  note?: { item: Item; rows: Row[] },
): { rows: Row[]; range: string } {
  const room = Math.max(1, height - (note?.rows.length ?? 0));
  const cursor = items.findIndex(({ id }) => id === selectedId);
  const first = clamp(cursor - Math.floor(room / 2), 0, items.length - room);
  const shown = items.slice(first, first + room);
  const idWidth = idColumnWidth(items, width);
  const rows = shown.flatMap((item) => [
    itemRow(item, item.id === selectedId, idWidth, width),
    ...(item === note?.item ? note.rows : []),
  ]);
  return { rows, range: shown.length < items.length ? `${first + 1}-${first + shown.length} of ${items.length}` : '' };
}

function indent(line: string): string {
  return `  ${line}`;
}

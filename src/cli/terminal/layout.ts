import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@mariozechner/pi-tui';
import { paint } from './output.ts';

export interface Size {
  width: number;
  height: number;
}

const TAB = '    ';
/** Up to the last gap of two spaces. Only ASCII, so that its length is its width. */
const MARGIN = /^[ -~]* {2}/;

/** Cuts a line to a width in cells, where a Hangul syllable or an emoji takes two. */
export function cut(line: string, width: number): string {
  return truncateToWidth(line.replaceAll('\t', TAB), Math.max(0, width), '…');
}

/** One text at each edge. The left one gives way. */
export function spread(left: string, right: string, width: number): string {
  if (right === '') return cut(left, width);
  const shown = cut(left, width - visibleWidth(right) - 2);
  return shown + ' '.repeat(Math.max(0, width - visibleWidth(shown) - visibleWidth(right))) + right;
}

/** A section's title, with a remark at the far end of its line. */
export function rule(title: string, remark: string, width: number): string {
  const end = remark && ` ${remark} ─`;
  const length = Math.max(0, width - visibleWidth(title) - visibleWidth(end) - 3);
  return `${paint.dim('─')} ${paint.bold(title)} ${paint.dim('─'.repeat(length) + end)}`;
}

/** Breaks one line at spaces. The later rows hang under its indentation, or under its last column if it has some. */
export function wrapped(line: string, width: number): string[] {
  const spaced = line.replaceAll('\t', TAB);
  if (visibleWidth(spaced) <= width) return [spaced];
  const margin = MARGIN.exec(spaced.slice(0, Math.floor(width / 2)))?.[0] ?? '';
  const rows = wrapTextWithAnsi(spaced.slice(margin.length), Math.max(2, width - margin.length));
  return rows.map((row, index) => (index === 0 ? margin : ' '.repeat(margin.length)) + row);
}

/** At most `height` rows of a line. If some must go, they go from the middle: a message ends with the next command. */
export function wrappedTo(line: string, { width, height }: Size): string[] {
  const rows = wrapped(line, width - 2);
  if (rows.length <= height) return rows;
  if (height <= 1) return [cut(line, width)].slice(0, height);
  return [`${rows[0]} …`, ...rows.slice(1 - height)];
}

/** Exactly `height` rows. */
export function filled(lines: string[], height: number): string[] {
  return Array.from({ length: Math.max(0, height) }, (_, row) => lines[row] ?? '');
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** As many keys as fit, in the order given, and always the `last` ones. */
export function keyLine(keys: Key[], last: Key[], width: number): string {
  const lineOf = (shown: Key[]): string =>
    ` ${[...shown, ...last].map(([key, does]) => `${paint.cyan(key)} ${paint.dim(does)}`).join('  ')}`;
  let shown = keys;
  while (shown.length > 0 && visibleWidth(lineOf(shown)) > width) shown = shown.slice(0, -1);
  return lineOf(shown);
}

export type Key = [key: string, does: string];

import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { plain } from '../../core/text.ts';
import { paint } from './output.ts';

export interface Size {
  width: number;
  height: number;
}

/** A row is a line of text, a text at each edge of which the left gives way, or a section's heading. */
export type Row = string | { left: string; right: string } | { title: string; remark: string };

/** A frame is all that the board shows at one moment. While a question is asked, the cursor is on its last row. */
export interface Frame extends Size {
  body: Row[];
  footer: string[];
  cursorColumn?: number;
}

export type KeyHint = [key: string, does: string];

/** A minified file is one line, which would take long to measure and fill many screens. */
const LONGEST_LINE = 4000;
const TAB = '    ';
/** The margin goes up to the last gap of two spaces. It holds only ASCII, so that its length is its width. */
const MARGIN = /^[ -~]* {2}/;

/** Breaks one line at spaces. The later rows hang under its indentation, or under its last column if it has some. */
export function wrapped(line: string, width: number): string[] {
  const spaced = line.replaceAll('\t', TAB);
  if (stringWidth(spaced) <= width) return [spaced];
  const margin = MARGIN.exec(spaced.slice(0, Math.floor(width / 2)))?.[0] ?? '';
  const rows = wrapAnsi(spaced.slice(margin.length), Math.max(2, width - margin.length), { hard: true }).split('\n');
  return rows.map((row, index) => (index === 0 ? margin : ' '.repeat(margin.length)) + row);
}

/** Gives at most `height` rows of a line. If some must go, they go from the middle: a message ends with the next command. */
export function wrappedTo(line: string, { width, height }: Size): string[] {
  const rows = wrapped(line, width - 2);
  if (rows.length <= height) return rows;
  if (height <= 1) return [line].slice(0, height);
  return [`${rows[0]} …`, ...rows.slice(1 - height)];
}

/** Cuts a very long line short. The cut may fall inside a colour's escape sequence, so the colours go. */
export function shortened(line: string): string {
  return line.length > LONGEST_LINE ? `${plain(line).slice(0, LONGEST_LINE)}…` : line;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** Shows as many keys as fit, in the order given, and always the `last` ones. */
export function keyLine(keys: KeyHint[], last: KeyHint[], width: number): string {
  const join = (shown: KeyHint[]): string =>
    ` ${[...shown, ...last].map(([key, does]) => `${paint.cyan(key)} ${paint.dim(does)}`).join('  ')}`;
  let shown = keys;
  while (shown.length > 0 && stringWidth(join(shown)) > width) shown = shown.slice(0, -1);
  return join(shown);
}

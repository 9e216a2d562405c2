import { plain } from '../../core/text.ts';
import { clamp, filled, rule, type Size, wrapped } from '../terminal/layout.ts';

/** A minified file is one line, which would take long to wrap and fill many screens. */
const LONGEST_LINE = 4000;

/** A long text under a title, and how far down it is scrolled. */
export class Pager {
  private lines: string[] = [];
  private layout: { width: number; rows: string[] } | null = null;
  /** Infinite at the end of the text, so that a growing log stays there. */
  private top: number;
  private lastTop = 0;

  constructor(startAt: 'start' | 'end' = 'start') {
    this.top = startAt === 'end' ? Infinity : 0;
  }

  show(lines: string[]): void {
    this.lines = lines.map((line) => (line.length > LONGEST_LINE ? shortened(line) : line));
    this.layout = null;
  }

  scroll(rows: number): void {
    const wanted = Math.min(this.top, this.lastTop) + rows;
    this.top = rows > 0 && wanted >= this.lastTop ? Infinity : Math.max(0, wanted);
  }

  render(title: string, { width, height }: Size): string[] {
    if (this.layout?.width !== width) {
      this.layout = { width, rows: this.lines.flatMap((line) => wrapped(line, width - 1)) };
    }
    const { rows } = this.layout;
    const room = height - 1;
    this.lastTop = Math.max(0, rows.length - room);
    const top = clamp(this.top, 0, this.lastTop);
    const range = rows.length > room ? `${top + 1}-${top + room} of ${rows.length}` : '';
    return filled([rule(title, range, width), ...rows.slice(top, top + room).map((row) => ` ${row}`)], height);
  }
}

/** The cut may fall inside a colour's escape sequence, so the colours go. */
function shortened(line: string): string {
  return `${plain(line).slice(0, LONGEST_LINE)}…`;
}

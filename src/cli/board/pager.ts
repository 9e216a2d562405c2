import { clamp, type Row, type Size, shortened, wrapped } from '../terminal/layout.ts';

export class Pager {
  private lines: string[] = [];
  private layout: { width: number; rows: string[] } | null = null;
  /** The position is infinite at the end of the text, so that a growing log stays there. */
  private top: number;
  private lastTop = 0;

  constructor(startAt: 'start' | 'end' = 'start') {
    this.top = startAt === 'end' ? Infinity : 0;
  }

  show(lines: string[]): void {
    this.lines = lines.map(shortened);
    this.layout = null;
  }

  scroll(rows: number): void {
    const wanted = Math.min(this.top, this.lastTop) + rows;
    this.top = rows > 0 && wanted >= this.lastTop ? Infinity : Math.max(0, wanted);
  }

  render(title: string, { width, height }: Size): Row[] {
    if (this.layout?.width !== width) {
      this.layout = { width, rows: this.lines.flatMap((line) => wrapped(line, width - 1)) };
    }
    const { rows } = this.layout;
    const room = height - 1;
    this.lastTop = Math.max(0, rows.length - room);
    const top = clamp(this.top, 0, this.lastTop);
    const range = rows.length > room ? `${top + 1}-${top + room} of ${rows.length}` : '';
    return [{ title, remark: range }, ...rows.slice(top, top + room).map((row) => ` ${row}`)];
  }
}

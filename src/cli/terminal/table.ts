import stringWidth from 'string-width';
import { plain } from '../../core/text.ts';

/** Lines up columns by their width on screen, where a Hangul syllable or an emoji takes two cells. */
export function table(rows: readonly (readonly string[])[], indent = ''): string {
  const cells = rows.map((row) => row.map((cell) => plain(cell).replace(/\s*\n\s*/g, ' ')));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.slice(0, -1).entries()) {
      widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
    }
  }
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return cells.map((row) => `${indent}${[...row.slice(0, -1).map(pad), row.at(-1)].join('  ')}`.trimEnd()).join('\n');
}

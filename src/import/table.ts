import { UsageError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import { EntryError } from './fields.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** A title, a date or Excel's `sep=;` may stand above the header. */
const HEADER_LINES = 10;
const MARKDOWN = /^\s*(?:[-*+]\s|\d+[.)]\s+\[|\|?\s*:?--)/;
const HEADING = /^#+ +[^\s,;|]/;

export interface Header {
  delimiter: string;
  /** The offset counts the lines above the header. */
  offset: number;
}

export interface Table {
  names: string[];
  rows: { where: string; cells: string[] }[];
}

/** Finds the first line that some delimiter splits into the wanted names. A Markdown list or table has none. */
export function findHeader(text: string, isHeader: (names: string[]) => boolean): Header | null {
  const lines = text.split('\n', HEADER_LINES * 2);
  for (const [offset, line] of lines.slice(0, HEADER_LINES).entries()) {
    if (MARKDOWN.test(line) || /^\s*[|[{]/.test(line)) return null;
    if (HEADING.test(line)) continue;
    const delimiter = DELIMITERS.find((each) => isHeader(line.split(each).map((name) => name.replaceAll('"', ''))));
    if (!delimiter) continue;
    const next = lines.slice(offset + 1).find((each) => each.trim() !== '') ?? '';
    // A sentence under a heading may list a title and a status too.
    const isSentence = line.includes(', ') && lines.slice(0, offset).some((each) => HEADING.test(each));
    return isSentence || MARKDOWN.test(next) || HEADING.test(next) ? null : { delimiter, offset };
  }
  return null;
}

export async function parseTable(text: string, { delimiter, offset }: Header, name: string): Promise<Table> {
  // The parser is loaded late, since the other formats do not need it.
  const { parse, CsvError } = await import('csv-parse/sync');
  const start = text.split('\n', offset).reduce((length, line) => length + line.length + 1, 0);
  const rows: Table['rows'] = [];
  let lastLine = offset;
  const take = (record: string[], { lines }: { lines: number }): null => {
    const cells = record.map((cell) => cell.trim());
    // Exports that were joined into one file repeat their header.
    const isRepeated = rows[0]?.cells.every((cell, index) => cell === cells[index]);
    if (!isRepeated && cells.some(Boolean)) rows.push({ where: `line ${lastLine + 1}`, cells });
    lastLine = offset + lines;
    if (rows.length <= LIMITS.features + 1) return null;
    throw new UsageError(`${name} has more entries than the limit of ${LIMITS.features}. Split it up.`);
  };
  try {
    const options = { delimiter, record_delimiter: '\n', relax_column_count: true, relax_quotes: true, ltrim: true };
    parse(text.slice(start), { ...options, on_record: take });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new EntryError(`line ${lastLine + 1}`, `this is not valid CSV (${error.message.split(':')[0]}).`);
  }
  const [header, ...body] = rows;
  const names = header?.cells ?? [];
  for (const { where, cells } of body) {
    const extra = cells.slice(names.length).find(Boolean);
    if (extra === undefined) continue;
    const advice = `Put quotes around a value that holds ${JSON.stringify(delimiter)}.`;
    throw new EntryError(where, `"${oneLine(extra, 40)}" lies past the last of the ${names.length} columns. ${advice}`);
  }
  return { names, rows: body };
}

import { parsePatch, type StructuredPatch } from 'diff';

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'remark';
  text: string;
  /** A line has a number in the old file, in the new one, or in both. */
  before: number | null;
  after: number | null;
  page: number;
}

export interface DiffFile {
  path: string;
  /** The remark is about the file as a whole, such as "deleted". */
  remark: string;
  added: number;
  removed: number;
  page: number;
  lines: DiffLine[];
}

export interface Diff {
  files: DiffFile[];
  pages: number;
}

/** A browser lays out a page of this size at once, also on a phone. */
const PAGE = { rows: 1500, characters: 300_000 };
const ROWS_OF_A_HEADING = 5;
const LONGEST_LINE = 5000;

/** Parses a patch of git's, and gives each file and line its page. Files of a lower rank come first. */
export function parseDiff(patch: string, rank = (_path: string): number => 0): Diff {
  let [page, rows, characters] = [1, 0, 0];
  const place = (moreRows: number, text: string): number => {
    if (rows + moreRows > PAGE.rows || characters > PAGE.characters) [page, rows, characters] = [page + 1, 0, 0];
    rows += moreRows;
    characters += text.length;
    return page;
  };
  const sections = patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean);
  const parsed = sections.map(parseFile).sort((a, b) => rank(a.path) - rank(b.path));
  const files = parsed.map(({ path, remark, lines }): DiffFile => {
    const total = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
    return {
      path,
      remark,
      added: total('added'),
      removed: total('removed'),
      page: place(ROWS_OF_A_HEADING, path),
      lines: lines.map((line) => {
        const text = shorten(line.text);
        return { ...line, text, page: place(1, text) };
      }),
    };
  });
  return { files, pages: page };
}

type Line = Omit<DiffLine, 'page'>;

const KINDS: Record<string, Line['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

function parseFile(section: string): { path: string; remark: string; lines: Line[] } {
  const bodyStart = section.indexOf('\n@@ ') + 1 || section.length;
  // A secret of several lines is redacted to one, and the library refuses a hunk whose count is wrong.
  const [header] = parsePatch(section.slice(0, bodyStart).replace(/^(---|\+\+\+) .*\n/gm, ''));
  const path = withoutSide(header?.newFileName) ?? section.slice('diff --git '.length, section.indexOf('\n'));
  const body = section.slice(bodyStart).split('\n').slice(0, -1);
  return { path, remark: header ? describeFile(header) : '', lines: numberLines(body) };
}

function numberLines(body: string[]): Line[] {
  let [before, after] = [0, 0];
  return body.map((text): Line => {
    const kind = KINDS[text.charAt(0)];
    if (kind) {
      const numbers = { before: kind === 'added' ? null : before++, after: kind === 'removed' ? null : after++ };
      return { kind, text: text.slice(1), ...numbers };
    }
    const starts = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (starts) [before, after] = [Number(starts[1]), Number(starts[2])];
    return { kind: 'remark', text, before: null, after: null };
  });
}

function describeFile(file: StructuredPatch): string {
  const remarks = [
    file.isCreate && 'new',
    file.isDelete && 'deleted',
    file.isRename && `renamed from ${withoutSide(file.oldFileName)}`,
    file.isBinary && 'binary',
    file.oldMode && file.newMode && `mode ${file.oldMode} → ${file.newMode}`,
  ];
  return remarks.filter(Boolean).join(', ');
}

function withoutSide(name: string | undefined): string | undefined {
  return name?.replace(/^[ab]\//, '');
}

function shorten(text: string): string {
  if (text.length <= LONGEST_LINE) return text;
  return `${text.slice(0, LONGEST_LINE)} [… ${text.length - LONGEST_LINE} more characters, which \`ctxd diff\` has]`;
}

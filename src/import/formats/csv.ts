import { appendTo } from '../../core/lists.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { oneLine } from '../../core/text.ts';
import { Fields, type Reading, warningAbout, withWarnings } from '../fields.ts';
import { linkParents } from '../parents.ts';
import { findHeader, parseTable, type Table } from '../table.ts';
import { keywordOf, priorityOf, proseWarnings, readEach, verificationOf } from '../vocabulary.ts';

/** Each field has these headers, the likeliest first. Jira writes them in the user's language. */
const COLUMNS = {
  title: ['summary', 'title', 'behavior', 'behaviour', 'taskname', 'task', 'name', 'feature', 'story', 'resumen'],
  id: ['issuekey', 'workitemkey', 'key', 'id', 'taskid', 'clavedeincidencia', 'issueid', 'workitemid'],
  number: ['issueid', 'workitemid', 'iddelaincidencia', 'uuid'],
  description: ['description', 'descripción'],
  status: ['status', 'state', 'estado'],
  category: ['statuscategory', 'categoríadeestado'],
  resolution: ['resolution', 'resolución'],
  completed: ['completed'],
  canceled: ['canceled', 'cancelled'],
  done: ['done', 'passes'],
  priority: ['priority', 'prioridad'],
  parent: ['parentkey', 'parentissue', 'parent', 'parentid', 'customfieldepiclink', 'epiclink'],
  blockedBy: ['inwardissuelinkblocks', 'inwardworkitemlinkblocks', 'blockedby', 'dependson', 'dependencies'],
  blocks: ['outwardissuelinkblocks', 'outwardworkitemlinkblocks', 'blocks', 'blocking'],
  verification: ['verification'],
} satisfies Record<string, string[]>;
type Column = keyof typeof COLUMNS;

const READ = new Set(Object.values(COLUMNS).flat());
/** Of a tracker's hundred other columns, these say something about what to build. The rest name people and dates. */
const TELLING =
  /^(?:(?:issue|work)?type|labels?|components?|environment|comments?|project|parentsummary|notes)$|issuelink|relatedto|acceptance|criteria|steps|expected|actualresult|definitionofdone/;
const JIRA_KEYS = ['issuekey', 'workitemkey', 'clavedeincidencia'];
const TOTAL = /^(?:grand )?totals?:?$/i;
const LINEAR_KEY = /^[A-Z][A-Z\d]*-\d+$/i;

const DROPPED = /^(?:wont(?:do|fix)|duplicate|cancell?ed|declined|rejected|obsolete|cannotreproduce)$/;
const STATUSES = new Map(
  Object.entries({
    resolved: 'done',
    finalizada: 'done',
    triage: 'open',
    tareasporhacer: 'open',
    porhacer: 'open',
    encurso: 'open',
    reopened: 'open',
    selectedfordevelopment: 'open',
  }),
);
const PRIORITIES = new Map(
  Object.entries({ blocker: '0', major: '2', minor: '3', lowest: '4', trivial: '4', nopriority: '', none: '' }),
);

/** Reads CSV as Jira, Linear or a spreadsheet writes it. It returns null unless a header names a task's columns. */
export async function readCsv(text: string, name: string): Promise<Reading | null> {
  if (/\.(?:md|ya?ml)$/i.test(name)) return null;
  // Only its name shows that a file with one known column is a table.
  const isNamedAsTable = /\.[ct]sv$/i.test(name);
  const hasTitle = (keys: string[]): boolean => keys.some((key) => COLUMNS.title.includes(key));
  const headerWith = (known: number): ReturnType<typeof findHeader> =>
    findHeader(text, (names) => {
      const keys = names.map((each) => keywordOf(each));
      return hasTitle(keys) && keys.filter((key) => READ.has(key) || TELLING.test(key)).length >= known;
    });
  const header = headerWith(2) ?? (isNamedAsTable ? headerWith(1) : null);
  return header && readTable(await parseTable(text, header, name));
}

/**
 * A header may have several cells, since Jira repeats a column for each label, link or comment. Empty ones are left
 * out.
 */
type Row = Map<string, string[]>;

function readTable({ names, rows }: Table): Reading {
  const keys = names.map((name) => keywordOf(name));
  const filled = rows.map(({ where, cells }) => ({ where, row: toRow(keys, cells) }));
  const total = TOTAL.test(rows.at(-1)?.cells[0] ?? '') ? filled.slice(-1) : [];
  const all = filled.slice(0, filled.length - total.length);
  const format = detectFormat(
    keys,
    all.map(({ row }) => first(row, 'id') ?? ''),
  );
  // Jira names a parent by its number, and a link by its key.
  const idByNumber = new Map(all.map(({ row }) => [first(row, 'number'), first(row, 'id')]));
  idByNumber.delete(undefined);
  const idsIn = (row: Row, column: Column): string[] =>
    COLUMNS[column]
      .flatMap((key) => row.get(key) ?? [])
      .flatMap((cell) => cell.normalize('NFKC').match(/[^\s,;]+/g) ?? [])
      .map((id) => idByNumber.get(id) ?? idByNumber.get(String(Number(id))) ?? id);
  const blockers = new Map<string, string[]>();
  for (const { row } of all) {
    const id = first(row, 'id');
    for (const blocked of id ? idsIn(row, 'blocks') : []) appendTo(blockers, blocked, id ?? '');
  }

  const titleKey = COLUMNS.title.find((key) => keys.includes(key)) ?? '';
  const isNote = (key: string): boolean =>
    format === 'csv'
      ? key !== titleKey && (!READ.has(key) || COLUMNS.title.includes(key))
      : TELLING.test(key) && !READ.has(key);
  const labels = new Map(keys.map((key, index) => [key, names[index]?.replace(/^Custom field \((.*)\)$/i, '$1')]));
  const noted = [...labels].filter(([key]) => key !== '' && isNote(key)).sort(([a], [b]) => (a < b ? -1 : 1));
  const objects = all.map(({ where, row }) => {
    const id = first(row, 'id');
    const priority = first(row, 'priority');
    const values = {
      id,
      title: row.get(titleKey)?.[0] ?? first(row, 'description'),
      status: statusOf(row),
      done: first(row, 'done'),
      priority: PRIORITIES.get(keywordOf(priority)) ?? priority,
      verification: first(row, 'verification'),
      dependsOn: [...new Set([...idsIn(row, 'blockedBy'), ...(blockers.get(id ?? '') ?? [])])].sort(),
      parent: idsIn(row, 'parent')[0],
      notes: [
        first(row, 'description') ?? [],
        noted.flatMap(([key, label]) =>
          (row.get(key) ?? []).map((cell) => `${label}: ${cell.replace(COMMENT_HEAD, '')}`),
        ),
      ].flat(),
    };
    return new Fields(values, where);
  });
  const reading = readEach(format, objects, draftOf);
  linkParents(reading.entries, new Map(objects.map((fields) => [fields.where, fields.text('parent')])));
  const ids = new Set(objects.map((fields) => fields.text('id')?.toLowerCase()));
  const orphans = objects.filter((fields) => fields.text('parent') && !ids.has(fields.text('parent')?.toLowerCase()));
  const orphanNames = orphans.map(
    (fields) => `${fields.text('id') ?? fields.where} in ${oneLine(fields.text('parent') ?? '', 40)}`,
  );
  const totalLines = total.map(({ where }) => where);
  return withWarnings(
    reading,
    warningAbout(orphanNames, 'A parent that is not in the file is ignored'),
    warningAbout(totalLines, 'A row of totals is left out'),
    proseWarnings(objects),
  );
}

/** Jira puts a comment's time and its author's account before it. */
const COMMENT_HEAD = /^\d[^;\n]{4,24}:\d\d(?: [AP]M)?;[^;\n]*;/;
/** Linear puts a quote before whatever a spreadsheet would take for a formula. */
const FORMULA_GUARD = /^'(?=[=+@>-])/;

function toRow(keys: readonly string[], cells: readonly string[]): Row {
  const row: Row = new Map();
  for (const [index, cell] of cells.entries()) {
    if (cell !== '') appendTo(row, keys[index] ?? '', cell.replace(FORMULA_GUARD, ''));
  }
  return row;
}

function first(row: Row, column: Column): string | undefined {
  for (const key of COLUMNS[column]) if (row.has(key)) return row.get(key)?.[0];
  return undefined;
}

/** A tracker's keys mean the same in every export of it, which a spreadsheet's ids do not. */
function detectFormat(keys: readonly string[], ids: readonly string[]): Reading['format'] {
  if (JIRA_KEYS.some((key) => keys.includes(key))) return 'jira';
  return keys.includes('team') && ids.some((id) => LINEAR_KEY.test(id)) ? 'linear' : 'csv';
}

/** Teams name their own statuses, so Jira's category and Linear's dates say more where they are given. */
function statusOf(row: Row): string | undefined {
  const status = first(row, 'status');
  const word = keywordOf(status);
  const isDate = (column: Column): boolean => /\d{2}/.test(first(row, column) ?? '');
  if (DROPPED.test(word) || DROPPED.test(keywordOf(first(row, 'resolution'))) || isDate('canceled')) return 'cancelled';
  if (isDate('completed')) return 'done';
  if (/^(?:blocked|onhold|deferred)$/.test(word)) return status;
  const given = first(row, 'category') ?? status ?? first(row, 'completed');
  return STATUSES.get(keywordOf(given)) ?? given;
}

function draftOf(fields: Fields): Draft {
  const { verification, notes } = verificationOf(fields);
  return {
    id: fields.text('id'),
    behavior: fields.text('title') ?? '',
    verification,
    dependsOn: fields.list('dependsOn').map(String),
    priority: priorityOf(fields),
    notes: [...fields.list('notes').map(String), ...notes],
  };
}

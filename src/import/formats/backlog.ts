import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { Fields, type Reading, withWarnings } from '../fields.ts';
import { areAllTicked, parseOutline, type Section, sectionText } from '../outline.ts';
import { linkParents } from '../parents.ts';
import { dependenciesOf, priorityOf, proseWarnings, readEach, STATUS_FIELDS, verificationOf } from '../vocabulary.ts';

const FRONT_MATTER = /^\s*---[^\S\n]*\n(.*?)\n[^\S\n]*---[^\S\n]*(?:\n|$)/s;
/** Backlog.md has written `assignee: @name`, which is not YAML, and an import needs no names. */
const PEOPLE = /^(?:assignees?|reporter):.*(?:\n[ -].*)*/gim;
const PARENTS = ['parentTaskId', 'parent'];

export interface TaskFile {
  fields: Fields;
  sections: Section[];
}

/** Returns null unless the text starts with front matter that has a task's id and title. `name` is for messages. */
export async function parseTaskFile(text: string, name: string, where: string): Promise<TaskFile | null> {
  const [whole, yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  if (!whole || !/^ *"?id"? *:/im.test(yaml) || !/^ *"?title"? *:/im.test(yaml)) return null;
  // The parser is loaded late, since most formats do not need it.
  const { parseYaml } = await import('../../files/yaml.ts');
  const value = parseYaml(`\n${yaml.replace(PEOPLE, (lines) => lines.replace(/.+/g, ''))}`, name);
  const fields = isObject(value) ? new Fields(value, where) : null;
  if (!fields?.has('id') || fields.has('behavior', 'behaviour')) return null;
  const sections = parseOutline(text.slice(whole.length));
  // Documentation sites give their pages an id and a title too.
  const isTask = fields.has(...STATUS_FIELDS, 'dependencies') || /\d$/.test(fields.text('id') ?? '');
  return isTask ? { fields, sections } : null;
}

/** Takes a file without front matter as a task, named by its first heading. It returns null if it has no box. */
export function plainTaskFile(text: string, file: string): TaskFile | null {
  const sections = parseOutline(text.replace(FRONT_MATTER, ''));
  if (sections.every(({ boxes }) => boxes.length === 0)) return null;
  const id = file.replace(/\.\w+$/, '');
  return { fields: new Fields({ id, title: sections[1]?.title ?? id }, file), sections };
}

/** Each file is a feature, and each of its sections a note. */
export function readTaskFiles(files: readonly TaskFile[]): Reading {
  const bodies = new Map(files.map(({ fields, sections }) => [fields, sections]));
  const objects = [...bodies.keys()];
  // A project that has changed its prefix still says `task-7` for `BACK-7`.
  const numberOf = (id: string): string => id.replace(/^\D*0*/, '');
  const ids = objects.flatMap((fields) => fields.text('id') ?? []);
  const byNumber = new Map(ids.map((id) => [numberOf(id), id]));
  const exact = new Map(ids.map((id) => [id.toLowerCase(), id]));
  const resolve = (id: string): string =>
    exact.get(id.toLowerCase()) ?? (/^(?:task-)?\d/i.test(id) ? byNumber.get(numberOf(id)) : undefined) ?? id;

  const draftOf = (fields: Fields): Draft => {
    const { verification, notes } = verificationOf(fields);
    const body = (bodies.get(fields) ?? []).map((section) => sectionText(section)).filter(Boolean);
    return {
      id: fields.text('id'),
      behavior: fields.text('title') ?? '',
      verification,
      dependsOn: dependenciesOf(fields).map(resolve),
      priority: priorityOf(fields),
      notes: [...body, ...fields.notes('description', 'labels', 'references', 'documentation'), ...notes],
    };
  };
  const statusOf = (fields: Fields): string | undefined =>
    fields.text(...STATUS_FIELDS) ??
    (areAllTicked(bodies.get(fields)?.flatMap(({ boxes }) => boxes) ?? []) ? 'done' : undefined);
  const reading = readEach('backlog', objects, draftOf, statusOf);
  const parents = new Map(objects.map((fields) => [fields.where, resolve(fields.text(...PARENTS) ?? '')]));
  linkParents(reading.entries, parents);
  return withWarnings(reading, proseWarnings(objects));
}

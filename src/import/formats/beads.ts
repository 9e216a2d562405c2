import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { Fields } from '../fields.ts';
import { type Reading, warningAbout } from '../reading.ts';
import { keywordOf, priorityOf, readEach } from '../vocabulary.ts';

export function isBead(fields: Fields): boolean {
  const linked = fields.list('dependencies').some((link) => isObject(link) && 'depends_on_id' in link);
  return fields.has('title') && !fields.has('passes') && (linked || fields.has('issue_type'));
}

export function readBeads(objects: readonly Fields[]): Reading {
  // The file also holds other records, such as memories.
  const issues = objects.filter((fields) => (fields.text('_type') ?? 'issue') === 'issue');
  // A merge in git can leave two versions of one issue.
  const latest = new Map<string, Fields>();
  const repeated: string[] = [];
  for (const fields of issues) {
    const id = fields.text('id') ?? fields.where;
    const earlier = latest.get(id);
    if (earlier) repeated.push(id);
    if (!(earlier && updatedAt(earlier) > updatedAt(fields))) latest.set(id, fields);
  }
  const reading = readEach('beads', [...latest.values()], draftOf);
  const warnings = warningAbout(repeated, 'The id is repeated, so its latest version counts');
  return { ...reading, warnings: [...reading.warnings, ...warnings] };
}

function updatedAt(fields: Fields): number {
  return Date.parse(fields.text('updated_at') ?? '');
}

function draftOf(fields: Fields): Draft {
  const links = fields.list('dependencies').map((link) => (isObject(link) ? link : { depends_on_id: link }));
  return {
    id: fields.text('id'),
    behavior: fields.text('title') ?? '',
    dependsOn: links
      .map((link) => new Fields(link, fields.where))
      .filter((link) => keywordOf(link.text('type', 'dependency_type') ?? 'blocks') === 'blocks')
      .flatMap((link) => link.text('depends_on_id', 'id') ?? []),
    priority: priorityOf(fields),
    notes: fields.notes('description', 'design', 'acceptance_criteria', 'notes'),
  };
}

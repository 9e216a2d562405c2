import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { Fields, type Reading, textOf, warningAbout, withWarnings } from '../fields.ts';
import { keywordOf, priorityOf, readEach } from '../vocabulary.ts';

const ISSUE_URL = /^https?:\/\/\S+\/issues\/(\d+)$/;

export function isIssue(fields: Fields): boolean {
  return fields.has('title') && !fields.has('description', 'behavior') && numberOf(fields) !== undefined;
}

/** Reads the JSON of `gh issue list`, with whichever fields were asked for. */
export function readIssues(objects: readonly Fields[]): Reading {
  const statusOf = (fields: Fields): string | undefined =>
    /^(not_planned|duplicate)$/i.exec(fields.text('stateReason') ?? '')?.[0] ?? fields.text('state');
  const reading = readEach('github', objects, issueDraft, statusOf);
  const closed = new Set(objects.filter((fields) => fields.get('closed') === true).map(({ where }) => where));
  for (const { where, draft } of reading.entries) draft.claimedDone ||= closed.has(where);
  return reading;
}

function issueDraft(fields: Fields): Draft {
  const number = numberOf(fields);
  const labels = fields.list('labels').flatMap((label) => textOf(isObject(label) ? label.name : label) ?? []);
  return {
    // GitHub links GH-12 in a commit's subject to the issue.
    id: number && `GH-${number}`,
    behavior: fields.text('title') ?? '',
    notes: [fields.text('body') ?? [], labels.length > 0 ? `Labels: ${labels.join(', ')}` : []].flat(),
    source: urlOf(fields) ?? (number && `#${number}`),
  };
}

function numberOf(fields: Fields): string | undefined {
  return /^\d+$/.exec(fields.text('number') ?? '')?.[0] ?? ISSUE_URL.exec(urlOf(fields) ?? '')?.[1];
}

/** In the answers of `gh api`, `url` is the API's own address. */
function urlOf(fields: Fields): string | undefined {
  return fields.text('html_url', 'url');
}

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
  const reading = readEach('beads', [...latest.values()], beadDraft);
  return withWarnings(reading, warningAbout(repeated, 'The id is repeated, so its latest version counts'));
}

function updatedAt(fields: Fields): number {
  return Date.parse(fields.text('updated_at') ?? '');
}

function beadDraft(fields: Fields): Draft {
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

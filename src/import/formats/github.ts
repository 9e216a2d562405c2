import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { type Fields, textOf } from '../fields.ts';
import type { Reading } from '../reading.ts';
import { readEach } from '../vocabulary.ts';

const ISSUE_URL = /^https?:\/\/\S+\/issues\/(\d+)$/;

export function isIssue(fields: Fields): boolean {
  return fields.has('title') && !fields.has('description', 'behavior') && numberOf(fields) !== undefined;
}

/** The JSON of `gh issue list`, with whichever fields were asked for. */
export function readIssues(objects: readonly Fields[]): Reading {
  const statusOf = (fields: Fields): string | undefined =>
    /^(not_planned|duplicate)$/i.exec(fields.text('stateReason') ?? '')?.[0] ?? fields.text('state');
  const reading = readEach('github', objects, draftOf, statusOf);
  const closed = new Set(objects.filter((fields) => fields.get('closed') === true).map(({ where }) => where));
  for (const { where, draft } of reading.entries) draft.claimedDone ||= closed.has(where);
  return reading;
}

function draftOf(fields: Fields): Draft {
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

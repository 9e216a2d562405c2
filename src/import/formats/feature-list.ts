import type { Draft } from '../../core/schema/feature.ts';
import { type Fields, nameSet, plainName } from '../fields.ts';
import type { Reading } from '../reading.ts';
import {
  behaviorOf,
  DEPENDENCY_FIELDS,
  DONE_FIELDS,
  dependenciesOf,
  priorityOf,
  proseWarnings,
  readEach,
  STATUS_FIELDS,
  verificationOf,
} from '../vocabulary.ts';

const IDS = ['id', 'featureId', 'storyId', 'taskId'];
const TITLES = ['title', 'name', 'feature', 'story', 'task', 'summary'];
const DESCRIPTIONS = ['userVisibleBehavior', 'description', 'desc'];
const READ = nameSet([...IDS, ...STATUS_FIELDS, ...DONE_FIELDS, ...DEPENDENCY_FIELDS, 'priority', 'verification']);
/** Records of earlier work, such as `evidence` and `testedAt`, say nothing about what to build. */
const BOOKKEEPING = /^evidence$|^last_?updated$|[a-z]At$|_at$/;

/**
 * Anthropic's feature list, the harness course's and Ralph's stories. Agents write these files and add fields as they
 * like, so whatever else an entry says becomes a note.
 */
export function readFeatureList(format: Reading['format'], objects: readonly Fields[]): Reading {
  const reading = readEach(format, objects, draftOf);
  return { ...reading, warnings: [...reading.warnings, ...proseWarnings(objects)] };
}

function draftOf(fields: Fields): Draft {
  const title = TITLES.find((name) => fields.text(name)) ?? '';
  const description = DESCRIPTIONS.find((name) => fields.text(name)) ?? '';
  const used = [plainName(title), plainName(description)];
  const others = fields.namesBesides(READ).filter((name) => !used.includes(plainName(name)) && !BOOKKEEPING.test(name));
  const { verification, notes } = verificationOf(fields);
  return {
    id: fields.text(...IDS),
    behavior: behaviorOf(fields.text(title), fields.text(description)),
    verification,
    dependsOn: dependenciesOf(fields),
    priority: priorityOf(fields),
    notes: [...fields.notes(...others), ...notes],
  };
}

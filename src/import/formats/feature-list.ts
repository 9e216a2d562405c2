import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { Fields, nameSet, plainName, type Reading, textOf, withWarnings } from '../fields.ts';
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
 * Reads Anthropic's feature list, the harness course's and Ralph's stories. Agents write these files and add fields as
 * they like, so whatever else an entry says becomes a note.
 */
export function readFeatureList(format: Reading['format'], objects: readonly Fields[]): Reading {
  return withWarnings(readEach(format, objects, featureDraft), proseWarnings(objects));
}

function featureDraft(fields: Fields): Draft {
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

const MAIN_TAG = 'master';

/** Returns Task Master's tasks by tag. An older file has no tags, and holds its tasks at the top. */
export function tagsOf(top: Record<string, unknown>): [tag: string, tasks: unknown[]][] {
  return Object.entries(top).flatMap(([name, value]): [string, unknown[]][] => {
    if (name.toLowerCase() === 'tasks' && Array.isArray(value)) return [['', value]];
    const tasks = isObject(value) ? new Fields(value, name).get('tasks') : undefined;
    return Array.isArray(tasks) ? [[name, tasks]] : [];
  });
}

/** Ids repeat across tags, so where there are several, those outside the main one start with their tag. */
export function readTaskMaster(tags: readonly [string, unknown[]][]): Reading {
  const filled = tags.filter(([, tasks]) => tasks.length > 0);
  const prefixes = new Map<Fields, string>();
  for (const [tag, tasks] of filled) {
    const prefix = filled.length === 1 || tag === MAIN_TAG || tag === '' ? '' : `${tag}-`;
    for (const [index, task] of tasks.entries()) {
      prefixes.set(new Fields(task, `entry ${index + 1}${tag && ` of ${tag}`}`), prefix);
    }
  }
  const objects = [...prefixes.keys()];
  const ids = new Set(objects.map((fields) => `${prefixes.get(fields)}${fields.text('id')}`));
  const reading = readEach('taskmaster', objects, (fields) => taskDraft(fields, prefixes.get(fields) ?? '', ids));
  return withWarnings(reading, proseWarnings(objects));
}

function taskDraft(fields: Fields, prefix: string, ids: ReadonlySet<string>): Draft {
  const key = fields.text('id');
  const id = key && `${prefix}${key}`;
  // "3.2" is the second subtask of task 3.
  const taskOf = (wanted: string): string => (ids.has(wanted) ? wanted : wanted.replace(/\.\d+$/, ''));
  const { verification, notes } = verificationOf(fields);
  return {
    id,
    behavior: behaviorOf(fields.text('title', 'name'), fields.text('description')),
    verification,
    dependsOn: dependenciesOf(fields).map((each) => taskOf(`${prefix}${each}`)),
    priority: priorityOf(fields),
    notes: [
      ...fields.notes('details', 'testStrategy', 'acceptanceCriteria', 'steps', 'notes'),
      ...notes,
      ...fields.list('subtasks').map((subtask) => `Subtask: ${subtaskText(subtask, fields.where)}`),
    ],
  };
}

function subtaskText(subtask: unknown, where: string): string {
  if (!isObject(subtask)) return textOf(subtask) ?? '';
  const fields = new Fields(subtask, where);
  const summary = behaviorOf(fields.text('title'), fields.text('description'));
  return [summary, ...fields.notes('status', 'details', 'testStrategy')].join('\n');
}

import { isObject } from '../../core/json.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { Fields, textOf } from '../fields.ts';
import type { Reading } from '../reading.ts';
import { behaviorOf, dependenciesOf, priorityOf, proseWarnings, readEach, verificationOf } from '../vocabulary.ts';

const MAIN_TAG = 'master';

/** Task Master's tasks by tag. An older file has no tags, and holds its tasks at the top. */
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
  const reading = readEach('taskmaster', objects, (fields) => draftOf(fields, prefixes.get(fields) ?? '', ids));
  return { ...reading, warnings: [...reading.warnings, ...proseWarnings(objects)] };
}

function draftOf(fields: Fields, prefix: string, ids: ReadonlySet<string>): Draft {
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

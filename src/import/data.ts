import { isObject } from '../core/json.ts';
import { Fields, plainName } from './fields.ts';
import { isBead, readBeads } from './formats/beads.ts';
import { readFeatureList } from './formats/feature-list.ts';
import { isIssue, readIssues } from './formats/github.ts';
import { isOwn, readOwn } from './formats/own.ts';
import { readTaskMaster, tagsOf } from './formats/task-master.ts';
import type { Reading } from './reading.ts';

const STORY_LISTS = ['userstories', 'stories'];
const LISTS = ['features', 'featurelist', ...STORY_LISTS, 'tasks', 'issues', 'items', 'tests'];
/** How far down a list may lie, as under `phases[0].features`. */
const MAX_DEPTH = 5;
const TITLE_LENGTH = 100;

/** Reads parsed JSON or YAML. Null if it holds no task list. */
export function readData(value: unknown): Reading | null {
  if (!isObject(value)) return Array.isArray(value) ? readItems(ungrouped(value)) : null;
  const top = new Fields(value, 'entry 1');
  const isOneEntry = isOwn(top) || isIssue(top) || isBead(top);
  if (isOneEntry && !top.has(...LISTS)) return readObjects([top]);

  const tags = top.has('features', ...STORY_LISTS) ? [] : tagsOf(value);
  const tasks = tags.flatMap(([, each]) => each.filter(isObject).map((task) => new Fields(task, '')));
  if (tags.length > 0 && !tasks.some((task) => isOwn(task) || task.has('passes'))) return readTaskMaster(tags);

  const lists = listsIn(value, 0);
  const title = top.text('branchName', 'project', 'name')?.slice(0, TITLE_LENGTH);
  if (lists.length > 0) return { ...readItems(ungrouped(lists.flat()), top.has(...STORY_LISTS)), title };
  return top.has('id') && top.has('status', 'passes') ? readObjects([top]) : null;
}

/** Tells the formats whose entries lie in one list apart by their fields. */
export function readObjects(objects: readonly Fields[], areStories = false): Reading {
  if (objects.length === 0 || objects.some(isOwn)) return readOwn(objects);
  if (objects.some(isBead)) return readBeads(objects);
  if (objects.every(isIssue)) return readIssues(objects);
  if (areStories) return readFeatureList('ralph', objects);
  return readFeatureList(objects.some((fields) => fields.has('passes')) ? 'anthropic' : 'harness', objects);
}

function readItems(items: readonly unknown[], areStories = false): Reading {
  const objects = items.map(
    (item, index) => new Fields(typeof item === 'string' ? { description: item } : item, `entry ${index + 1}`),
  );
  return readObjects(objects, areStories);
}

/** A list of phases or categories stands for the features in them. */
function ungrouped(items: readonly unknown[]): unknown[] {
  return items.flatMap((item) => {
    const fields = isObject(item) ? new Fields(item, '') : null;
    const inner = fields?.get('features', 'items', ...STORY_LISTS);
    const isGroup = Array.isArray(inner) && inner.some(isObject) && !fields?.has('passes', 'behavior');
    return isGroup ? inner : [item];
  });
}

/** The lists of entries in a document, however they are grouped. */
function listsIn(value: unknown, depth: number): unknown[][] {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
  const children = Object.entries(value);
  for (const wanted of LISTS) {
    const list = children.find(([name]) => plainName(name) === wanted)?.[1];
    if (Array.isArray(list)) return [list];
    if (isObject(list) && Object.values(list).every((each) => typeof each === 'object')) return [itemsOfMap(list)];
  }
  return children.flatMap(([, child]) => (isEntryList(child) ? [child] : listsIn(child, depth + 1)));
}

function isEntryList(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.some((item) => isObject(item) && 'passes' in item);
}

/** Entries under their ids, or lists of them under their categories. */
function itemsOfMap(map: Record<string, unknown>): unknown[] {
  return Object.entries(map).flatMap(([id, item]) => (isObject(item) ? { id, ...item } : item));
}

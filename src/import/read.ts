import { UsageError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { parseJson } from '../files/data.ts';
import { assertShallowMarkdown } from '../files/markdown.ts';
import { EntryError, Fields, plainName, type Reading } from './fields.ts';
import { parseTaskFile, readTaskFiles } from './formats/backlog.ts';
import { readChecklist, readKiro } from './formats/checklist.ts';
import { readCsv } from './formats/csv.ts';
import { readFeatureList, readTaskMaster, tagsOf } from './formats/feature-list.ts';
import { readHeaded } from './formats/headed.ts';
import { isBead, isIssue, readBeads, readIssues } from './formats/issues.ts';
import { isOwn, readOwn } from './formats/own.ts';
import { isOwnMarkdown, readOwnMarkdown } from './formats/own-markdown.ts';
import { readSpecKit } from './formats/spec-kit.ts';
import { parseOutline } from './outline.ts';

/** Markdown may start with a bracket too, as in a link. */
const JSON_START = /^\s*(?:\{|\[\s*(?:[{"\]/]|$)|\/[/*])/;
/** Matches one whole object on the first line, and another on a later one. */
const JSON_LINES_START = /^\s*\{ *"[^\n]*\}[^\S\n]*\n\s*\S/;
/** No JSON string spans lines, so such a line is never data. */
const COMMENT_LINE = /^[^\S\n]*(?:\/\/|#).*/gm;
/** A list in YAML is known by its keys, since its texts may themselves hold checkboxes. */
const YAML_LIST = /^(?:(?:features|userStories|tasks|master|id|behaviou?r):|- +\w+: )/im;
/** A list that is copied from a chat comes in a fence. */
const FENCED_DATA = /^```(?:jsonl?|ya?ml|[ct]sv)(\n.*)\n```$/is;
const JSON_BELOW = /^(?:\{|\[(?:\s*\{|$))/m;

/** Reads a task list, whose format its content tells. `name` is for messages. */
export async function readTaskList(text: string, name: string): Promise<Reading> {
  const reading = await namingFile(name, () => readAny(text, name));
  if (!reading && /\.[ct]sv$/i.test(name)) {
    throw new UsageError(
      `${name} has no header with a column named Summary or Title. Add or rename one, and run the command again.`,
    );
  }
  if (!reading) {
    throw new UsageError(
      `${name} holds no task list: no list of features, stories, tasks or issues, and no Markdown checkbox. ` +
        'See `ctxd import --help` for the formats, or have prose split up with `ctxd plan --file`.',
    );
  }
  if (reading.entries.length <= LIMITS.features) return reading;
  throw new UsageError(
    `${name} has ${reading.entries.length} entries, and the limit is ${LIMITS.features}. Split it up.`,
  );
}

/** Adds the file's name to a fault in one of its entries. */
export async function namingFile<Result>(name: string, read: () => Promise<Result>): Promise<Result> {
  return read().catch((error: unknown) => {
    if (!(error instanceof EntryError)) throw error;
    throw new UsageError(`${name}, ${error.message} Nothing was imported; fix it and run the command again.`);
  });
}

async function readAny(whole: string, name: string): Promise<Reading | null> {
  // The fence's line stays as an empty one, so that messages name the right lines.
  const text = FENCED_DATA.exec(whole.trimEnd())?.[1] ?? whole;
  const uncommented = text.replace(COMMENT_LINE, '');
  if (JSON_LINES_START.test(uncommented)) return readJsonLines(uncommented, name);
  if (JSON_START.test(text)) return readData(parseJson(text, name));
  // A description in a table may hold Markdown, boxes included.
  const table = await readCsv(text, name);
  if (table) return table;
  assertShallowMarkdown(text, name);
  if (isOwnMarkdown(text)) return readOwnMarkdown(text);

  const markdown = await readMarkdown(text, name);
  if (markdown && (markdown.format === 'backlog' || !YAML_LIST.test(text))) return markdown;
  // The parser is loaded late, since the other formats do not need it.
  const { parseYaml } = await import('../files/yaml.ts');
  let value: unknown;
  try {
    value = parseYaml(text, name);
  } catch (error) {
    if (markdown) return markdown;
    if (YAML_LIST.test(text)) throw error;
    if (!JSON_BELOW.test(text)) return null;
    throw new UsageError(`${name}, line 1: there is text before the JSON. Remove it and run the command again.`);
  }
  // Markdown's plain bullets are a YAML list too, but nothing says that they are tasks.
  const isBullets = Array.isArray(value) && value.some((item) => typeof item === 'string');
  return (isBullets ? null : readData(value)) ?? markdown;
}

async function readMarkdown(text: string, name: string): Promise<Reading | null> {
  const sections = parseOutline(text);
  const hasBoxes = sections.some(({ boxes }) => boxes.length > 0);
  const specKit = hasBoxes ? readSpecKit(sections) : null;
  if (specKit) return specKit;
  // A comment in YAML looks like a heading of level 1.
  const headed = hasBoxes || sections.some(({ level }) => level > 1) ? readHeaded(sections) : null;
  const task = await parseTaskFile(text, name, 'line 1');
  // A PRD may have an id and a title too, but no dependencies.
  const isOneTask = task && (!headed || task.fields.has('dependencies'));
  const reading = isOneTask ? readTaskFiles([task]) : (headed ?? readKiro(sections));
  if (!hasBoxes) return reading;
  const checklist = readChecklist(sections);
  return reading ? { ...reading, asChecklist: checklist } : checklist;
}

function readJsonLines(text: string, name: string): Reading {
  const objects = text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    return new Fields(parseLine(line, index, name), `line ${index + 1}`);
  });
  return readObjects(objects);
}

function parseLine(line: string, index: number, name: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    // The line is parsed in its place, so that the message names the right one.
    return parseJson('\n'.repeat(index) + line, name);
  }
}

const STORY_LISTS = ['userstories', 'stories'];
const LISTS = ['features', 'featurelist', ...STORY_LISTS, 'tasks', 'issues', 'items', 'tests'];
/** A list may lie this far down, as under `phases[0].features`. */
const MAX_DEPTH = 5;
const TITLE_LENGTH = 100;

/** Reads parsed JSON or YAML. It returns null if it holds no task list. */
function readData(value: unknown): Reading | null {
  if (!isObject(value)) return Array.isArray(value) ? readItems(ungrouped(value)) : null;
  const top = new Fields(value, 'entry 1');
  const isOneEntry = isOwn(top) || isIssue(top) || isBead(top);
  if (isOneEntry && !top.has(...LISTS)) return readObjects([top]);

  const tags = top.has('features', ...STORY_LISTS) ? [] : tagsOf(value);
  const tasks = tags.flatMap(([, each]) => each.filter(isObject).map((task) => new Fields(task, '')));
  if (tags.length > 0 && !tasks.some((task) => isOwn(task) || task.has('passes'))) return readTaskMaster(tags);

  const lists = findLists(value, 0);
  const title = top.text('branchName', 'project', 'name')?.slice(0, TITLE_LENGTH);
  if (lists.length > 0) return { ...readItems(ungrouped(lists.flat()), top.has(...STORY_LISTS)), title };
  return top.has('id') && top.has('status', 'passes') ? readObjects([top]) : null;
}

/** Tells the formats whose entries lie in one list apart by their fields. */
function readObjects(objects: readonly Fields[], areStories = false): Reading {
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

function findLists(value: unknown, depth: number): unknown[][] {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
  const children = Object.entries(value);
  for (const wanted of LISTS) {
    const list = children.find(([name]) => plainName(name) === wanted)?.[1];
    if (Array.isArray(list)) return [list];
    if (isObject(list) && Object.values(list).every((each) => typeof each === 'object')) return [itemsOfMap(list)];
  }
  return children.flatMap(([, child]) => (isEntryList(child) ? [child] : findLists(child, depth + 1)));
}

function isEntryList(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.some((item) => isObject(item) && 'passes' in item);
}

/** Returns entries under their ids, or lists of them under their categories. */
function itemsOfMap(map: Record<string, unknown>): unknown[] {
  return Object.entries(map).flatMap(([id, item]) => (isObject(item) ? { id, ...item } : item));
}

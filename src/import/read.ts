import { UsageError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { parseJson } from '../files/data.ts';
import { readData, readObjects } from './data.ts';
import { Fields } from './fields.ts';
import { readChecklist } from './formats/checklist.ts';
import { isOwnMarkdown, readOwnMarkdown } from './formats/own-markdown.ts';
import { readSpecKit } from './formats/spec-kit.ts';
import { outlineOf } from './outline.ts';
import { EntryError, type Reading } from './reading.ts';

/** Markdown may start with a bracket too, as in a link. */
const JSON_START = /^\s*(?:\{|\[\s*(?:[{"\]/]|$)|\/[/*])/;
/** One whole object on the first line, and another on a later one. */
const JSON_LINES_START = /^\s*\{ *"[^\n]*\}[^\S\n]*\n\s*\S/;
/** No JSON string spans lines, so such a line is never data. */
const COMMENT_LINE = /^[^\S\n]*(?:\/\/|#).*/gm;
/** The keys that start a list in YAML, whose texts may themselves hold checkboxes. */
const YAML_LIST = /^(?:(?:features|userStories|tasks|master|id|behaviou?r):|- +\w+: )/im;
/** As copied from a chat. */
const FENCED_DATA = /^```(?:jsonl?|ya?ml)(\n.*)\n```$/is;
const JSON_BELOW = /^(?:\{|\[(?:\s*\{|$))/m;

/** Reads a task list, whose format its content tells. `name` is for messages. */
export async function readTaskList(text: string, name: string): Promise<Reading> {
  const reading = await readAny(text, name).catch((error: unknown) => {
    if (!(error instanceof EntryError)) throw error;
    throw new UsageError(`${name}, ${error.message} Nothing was imported; fix it and run the command again.`);
  });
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

async function readAny(whole: string, name: string): Promise<Reading | null> {
  // The fence's line stays as an empty one, so that messages name the right lines.
  const text = FENCED_DATA.exec(whole.trimEnd())?.[1] ?? whole;
  const uncommented = text.replace(COMMENT_LINE, '');
  if (JSON_LINES_START.test(uncommented)) return readJsonLines(uncommented, name);
  if (JSON_START.test(text)) return readData(parseJson(text, name));
  if (isOwnMarkdown(text)) return readOwnMarkdown(text);

  const sections = outlineOf(text);
  const hasBoxes = sections.some(({ boxes }) => boxes.length > 0);
  const markdown = hasBoxes ? (readSpecKit(sections) ?? readChecklist(sections)) : null;
  if (markdown && !YAML_LIST.test(text)) return markdown;
  // Loaded late, since the other formats do not need it.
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
    // In its place, so that the message names the right line.
    return parseJson('\n'.repeat(index) + line, name);
  }
}

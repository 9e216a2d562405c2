import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../core/errors.ts';
import { LIMITS, MB } from '../core/limits.ts';
import { assertShallowMarkdown } from '../files/markdown.ts';
import { readUserFile } from '../files/read.ts';
import { type Reading, warningAbout, withWarnings } from './fields.ts';
import { parseTaskFile, plainTaskFile, readTaskFiles, type TaskFile } from './formats/backlog.ts';
import { namingFile } from './read.ts';

const MARKDOWN_FILE = /^[^.].*\.(?:md|markdown)$/i;

const mayBeTask = (name: string): boolean => MARKDOWN_FILE.test(name) && !/^readme\./i.test(name);

export function isFolder(path: string): boolean {
  return statIfPossible(path)?.isDirectory() ?? false;
}

/** Reads a folder of Markdown files, each of which is one task. Backlog.md's own folder stands for its `tasks`. */
export async function readTaskFolder(given: string): Promise<Reading> {
  const hasTasks = isFolder(join(given, 'tasks'));
  const folder = hasTasks ? join(given, 'tasks') : given;
  const all = listNames(folder);
  const names = all.filter(mayBeTask);
  if (names.length > LIMITS.features) {
    throw new UsageError(`${folder} has ${names.length} files, and the limit is ${LIMITS.features}. Split it up.`);
  }
  const tasks: TaskFile[] = [];
  const skipped: string[] = [];
  let bytes = 0;
  for (const name of names) {
    const path = join(folder, name);
    // Reading a named pipe would wait for ever.
    const text = statIfPossible(path)?.isFile() ? readUserFile(path) : '';
    bytes += Buffer.byteLength(text);
    if (bytes > LIMITS.inputFileBytes) {
      throw new UsageError(`${folder} is larger than the limit of ${LIMITS.inputFileBytes / MB} MB. Split it up.`);
    }
    assertShallowMarkdown(text, path);
    const task = (await parseTaskFile(text, path, name)) ?? plainTaskFile(text, name);
    if (task) tasks.push(task);
    else skipped.push(name);
  }
  if (tasks.length === 0) {
    throw new UsageError(
      `${folder} holds no task: no Markdown file with a task's id and title, or with a box. Name a file, or another folder.`,
    );
  }
  const reading = await namingFile(folder, async () => readTaskFiles(tasks));
  const holdsMarkdown = (path: string): boolean => isFolder(path) && listNames(path).some(mayBeTask);
  const others = [
    ...all.map((name) => join(folder, name)),
    ...(hasTasks ? ['drafts', 'completed'].map((name) => join(given, name)) : []),
  ];
  return withWarnings(
    reading,
    warningAbout(skipped, "A file with neither a task's id and title nor a box is left out"),
    warningAbout(others.filter(holdsMarkdown), 'A folder is left out; import it by its own name'),
  );
}

/** `task-2` comes before `task-10`. */
function listNames(folder: string): string[] {
  try {
    return readdirSync(folder).sort(new Intl.Collator('en', { numeric: true }).compare);
  } catch (error) {
    throw new UsageError(`Cannot read ${folder}: ${messageOf(error)}. Check the path and run the command again.`);
  }
}

/** Whoever reads the path next reports why it cannot be read. */
function statIfPossible(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

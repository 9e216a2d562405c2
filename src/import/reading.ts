import { UsageError } from '../core/errors.ts';
import type { TaskList } from '../core/schema/task-list.ts';
import { count, listed } from '../core/text.ts';

/** What a format's reader gives. */
export interface Reading extends Pick<TaskList, 'format' | 'title' | 'entries'> {
  leftOut?: string[];
  warnings?: string[];
}

/** A fault in one entry. Whoever knows the file's name adds it. */
export class EntryError extends UsageError {
  constructor(where: string, problem: string) {
    super(`${where}: ${problem}`);
  }
}

/** One warning for all the entries that share a problem, or none. */
export function warningAbout(names: readonly string[], problem: string): string[] {
  return names.length === 0 ? [] : [`${problem} (${count(names.length, 'entry', 'entries')}): ${listed(names, 5)}.`];
}

import { UsageError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { memoized } from '../core/lists.ts';
import type { TaskList } from '../core/schema/task-list.ts';
import { count, listed, oneLine } from '../core/text.ts';

export interface Reading extends Pick<TaskList, 'format' | 'title' | 'entries' | 'context'> {
  /** The file is also read with a feature for each box, in case it is already queued that way. */
  asChecklist?: Reading;
  leftOut?: string[];
  warnings?: string[];
}

/** A fault in one entry does not name its file. Whoever knows the name adds it. */
export class EntryError extends UsageError {
  constructor(where: string, problem: string) {
    super(`${where}: ${problem}`);
  }
}

/** Returns one warning for all the entries that share a problem, or none. */
export function warningAbout(names: readonly string[], problem: string): string[] {
  return names.length === 0 ? [] : [`${problem} (${count(names.length, 'entry', 'entries')}): ${listed(names, 5)}.`];
}

export function withWarnings(reading: Reading, ...more: string[][]): Reading {
  return { ...reading, warnings: [reading.warnings ?? [], ...more].flat() };
}

/** Reads an object from a task list. `dependsOn`, `depends_on` and `Depends On` all name the same field of it. */
export class Fields {
  private readonly spellingByName = new Map<string, string>();
  private readonly raw: Record<string, unknown>;

  constructor(
    value: unknown,
    readonly where: string,
  ) {
    if (!isObject(value)) throw new EntryError(where, `an entry must be an object, not ${shown(value)}.`);
    this.raw = value;
    for (const name of Object.keys(value)) this.spellingByName.set(plainName(name), name);
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.spellingByName.has(plainName(name)));
  }

  /** Returns the first of these fields that holds something. */
  get(...names: string[]): unknown {
    for (const name of names) {
      const spelled = this.spellingByName.get(plainName(name));
      const value = spelled === undefined ? null : this.raw[spelled];
      if (value != null && value !== '') return value;
    }
    return undefined;
  }

  /** Returns the first of these fields that holds text or a number. */
  text(...names: string[]): string | undefined {
    const name = names.find((each) => textOf(this.get(each)));
    return name && textOf(this.get(name));
  }

  list(...names: string[]): unknown[] {
    const value = this.get(...names) ?? [];
    return Array.isArray(value) ? value : [value];
  }

  /** Returns these fields as notes, each under its name. */
  notes(...names: string[]): string[] {
    return names.flatMap((wanted) => {
      const lines = this.list(wanted).map((item) => flattenToProse(item, new Set(), 0));
      const label = lines.length > 0 && labelOf(wanted);
      return lines.filter(Boolean).map((line) => `${label}: ${line}`);
    });
  }

  /** Returns the names of its fields, apart from those in a `nameSet`. */
  namesBesides(known: ReadonlySet<string>): string[] {
    return Object.keys(this.raw).filter((name) => !known.has(plainName(name)));
  }
}

export function nameSet(names: readonly string[]): ReadonlySet<string> {
  return new Set(names.map(plainName));
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || undefined : undefined;
}

export function shown(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'an object' : oneLine(JSON.stringify(value) ?? 'nothing', 60);
}

const plainNames = new Map<string, string>();

/** Results are cached, since every entry of a list has much the same names. beads' `_type` is not `type`. */
export function plainName(name: string): string {
  return memoized(plainNames, name, () => name.toLowerCase().replace(/(?<!^)[\s_-]/g, ''));
}

/** `acceptanceCriteria` and `acceptance_criteria` become "Acceptance criteria". */
function labelOf(name: string): string {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Through YAML's aliases a value can hold itself, or the same part a billion times. */
function flattenToProse(value: unknown, seen: Set<unknown>, depth: number): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').trim();
  if (seen.has(value)) return '';
  if (depth > LIMITS.nesting) throw new EntryError('a note', `it is nested deeper than ${LIMITS.nesting} levels.`);
  seen.add(value);
  const parts = Object.entries(value).map(([name, item]) => {
    const prose = flattenToProse(item, seen, depth + 1);
    return prose && !Array.isArray(value) ? `${name}: ${prose}` : prose;
  });
  return parts.filter(Boolean).join('; ');
}

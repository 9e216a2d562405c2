import { LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import { EntryError } from './reading.ts';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object from a task list. `dependsOn`, `depends_on` and `Depends On` all name the same field of it. */
export class Fields {
  private readonly fields = new Map<string, { name: string; value: unknown }>();

  constructor(
    value: unknown,
    readonly where: string,
  ) {
    if (!isRecord(value)) throw new EntryError(where, `an entry must be an object, not ${shown(value)}.`);
    for (const [name, each] of Object.entries(value)) this.fields.set(plainName(name), { name, value: each });
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.fields.has(plainName(name)));
  }

  /** The first of these fields that holds something. */
  get(...names: string[]): unknown {
    return names.map((name) => this.fields.get(plainName(name))?.value).find((value) => value != null && value !== '');
  }

  /** The first of these fields that holds text or a number. */
  text(...names: string[]): string | undefined {
    return names.map((name) => textOf(this.get(name))).find(Boolean);
  }

  list(...names: string[]): unknown[] {
    return [this.get(...names) ?? []].flat();
  }

  /** These fields as notes, each under its name. */
  notes(...names: string[]): string[] {
    return names.flatMap((wanted) => {
      const { name = '', value } = this.fields.get(plainName(wanted)) ?? {};
      const lines = [value].flat().map((item) => proseOf(item, 0));
      return lines.filter(Boolean).map((line) => `${labelOf(name)}: ${line}`);
    });
  }

  /** The names of its fields, apart from these. */
  namesBesides(known: readonly string[]): string[] {
    const plain = new Set(known.map(plainName));
    return [...this.fields].filter(([key]) => !plain.has(key)).map(([, { name }]) => name);
  }
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || undefined : undefined;
}

export function shown(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isRecord(value) ? 'an object' : oneLine(JSON.stringify(value) ?? 'nothing', 60);
}

const plainNames = new Map<string, string>();

/** Remembered, since every entry of a list has much the same names. beads' `_type` is not `type`. */
export function plainName(name: string): string {
  const plain = plainNames.get(name) ?? name.toLowerCase().replace(/(?<!^)[\s_-]/g, '');
  plainNames.set(name, plain);
  return plain;
}

/** `acceptanceCriteria` and `acceptance_criteria` become "Acceptance criteria". */
function labelOf(name: string): string {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The depth is bounded because a YAML alias can make a value hold itself. */
function proseOf(value: unknown, depth: number): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').trim();
  if (depth > LIMITS.nesting) throw new EntryError('a note', `it is nested deeper than ${LIMITS.nesting} levels.`);
  const parts = Object.entries(value).map(([name, item]) => {
    const prose = proseOf(item, depth + 1);
    return prose && !Array.isArray(value) ? `${name}: ${prose}` : prose;
  });
  return parts.filter(Boolean).join('; ');
}

import { distance } from 'fastest-levenshtein';
import * as z from 'zod';

/** Another tool is unlikely to have such a key, so one in the wrong place is surely meant for ctxd. */
const DISTINCTIVE = /[a-z][A-Z]|^gates$/;
/** Two edits turn a key this short into another word. */
const SHORT_KEY = 6;

/** Warns of ignored keys that are nearly ctxd's own, or are in the wrong place. Other tools' keys get no warning. */
export function nearMisses(schema: z.core.$ZodType, value: unknown): string[] {
  return findMisses(schema, value, '', new Map(listDistinctiveKeys(schema, '')));
}

function findMisses(wrapped: z.core.$ZodType, value: unknown, path: string, homes: Map<string, string>): string[] {
  const schema = unwrapped(wrapped);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.flatMap((item, index) => findMisses(schema.element, item, `${path}[${index}]`, homes));
  }
  if (!(schema instanceof z.ZodObject) || typeof value !== 'object' || value === null) return [];
  const ours = Object.keys(schema.shape);
  return Object.entries(value).flatMap(([key, inner]) => {
    const entry = pathTo(path, key);
    if (ours.includes(key)) return findMisses(schema.shape[key], inner, entry, homes);
    const meant = ours.find((each) => isNear(key, each)) ?? homes.get(key);
    return meant ? [`"${entry}" is ignored. Did you mean "${meant}"?`] : [];
  });
}

function listDistinctiveKeys(wrapped: z.core.$ZodType, path: string): [key: string, path: string][] {
  const schema = unwrapped(wrapped);
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries(schema.shape).flatMap(([key, inner]) => {
    const deeper = listDistinctiveKeys(inner, pathTo(path, key));
    return DISTINCTIVE.test(key) ? [[key, pathTo(path, key)], ...deeper] : deeper;
  });
}

function unwrapped(schema: z.core.$ZodType): z.core.$ZodType {
  const wraps =
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault ||
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable;
  return wraps ? unwrapped(schema.unwrap()) : schema;
}

function pathTo(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

function isNear(key: string, ours: string): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');
  const sorted = (name: string): string => [...bare(name)].sort().join('');
  const slips = ours.length > SHORT_KEY ? 2 : 1;
  return sorted(key) === sorted(ours) || distance(bare(key), bare(ours)) <= slips;
}

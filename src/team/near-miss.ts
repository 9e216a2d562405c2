import { distance } from 'fastest-levenshtein';
import { z } from 'zod';

/** Keys that ctxd ignores although they are nearly one of its own. Other tools' keys get no warning. */
export function nearMisses(schema: z.core.$ZodType, value: unknown, path = ''): string[] {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return nearMisses(schema.unwrap(), value, path);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.flatMap((item, index) => nearMisses(schema.element, item, `${path}[${index}]`));
  }
  if (!(schema instanceof z.ZodObject) || typeof value !== 'object' || value === null) return [];
  const ours = Object.keys(schema.shape);
  return Object.entries(value).flatMap(([key, inner]) => {
    const entry = path ? `${path}.${key}` : key;
    if (ours.includes(key)) return nearMisses(schema.shape[key], inner, entry);
    const meant = ours.find((each) => isNear(key, each));
    return meant ? [`"${entry}" is ignored. Did you mean "${meant}"?`] : [];
  });
}

function isNear(key: string, ours: string): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');
  const sorted = (name: string): string => [...bare(name)].sort().join('');
  return sorted(key) === sorted(ours) || distance(bare(key), bare(ours)) <= (ours.length > 6 ? 2 : 1);
}

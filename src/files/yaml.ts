import { loadAll } from 'js-yaml';
import * as z from 'zod';
import { messageOf, UsageError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

/** Each alias can repeat all of the file before it. */
const MAX_ALIASES = 100;
/** Text from a web page may have a no-break space in its indentation or after a key. YAML reads it as a letter. */
const NO_BREAK_SPACE = /^[ -]*(\w+:)?\u00a0/;

/** YAML reads an id, a model or a keyword such as `2024` as a number. */
export const Word = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().trim().min(1),
);

/** People also write a list as its one item, or leave it empty. */
export function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodType<z.output<Item>[]>> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(item)).default([]);
}

/** Parses YAML, of which JSON is a part. An error names the line. A file that holds nothing gives null. */
export function parseYaml(text: string, name: string): unknown {
  try {
    const documents = loadAll(text, { maxDepth: LIMITS.nesting, maxAliases: MAX_ALIASES });
    const [first = null, ...others] = documents.filter((document) => document !== null);
    if (others.length > 0) throw new Error('it holds more than one document, with --- between them');
    return first;
  } catch (error) {
    const cause = messageOf(error)
      .split('\n')[0]
      ?.replace(/\((\d+):(\d+)\)$/, 'at line $1, column $2');
    const line = text.split('\n').findIndex((each) => NO_BREAK_SPACE.test(each)) + 1;
    const hint = line > 0 ? ` Line ${line} has a no-break space where YAML needs a plain one.` : '';
    throw new UsageError(`${name} is not valid YAML: ${cause}.${hint} Fix it and run the command again.`);
  }
}

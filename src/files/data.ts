import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser';
import type * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import { readUserFile } from './read.ts';

const PROBLEMS_SHOWN = 5;
const NEARBY_SHOWN = 40;
const VALUE_SHOWN = 60;

export function readJsonFile<Schema extends z.ZodType>(path: string, schema: Schema, name = path): z.output<Schema> {
  return checked(schema, parseJson(readUserFile(path), name), name);
}

/** Parses JSON as people write it, with comments and trailing commas. An error names the line. */
export function parseJson(text: string, name: string): unknown {
  assertShallow(text, name);
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (!error) return value;
  const line = text.slice(0, error.offset).split('\n').length;
  const cause = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const near = oneLine(text.slice(error.offset, error.offset + NEARBY_SHOWN), NEARBY_SHOWN);
  const where = near ? `at "${near}"` : 'at the end of the file';
  throw new UsageError(`${name}, line ${line}: not valid JSON (${cause} ${where}). Fix it and run the command again.`);
}

/** Checks data from outside. An error names each wrong entry and its value. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, PROBLEMS_SHOWN).map(describeProblem);
  throw new UsageError(`${name} is not valid:\n${problems.join('\n')}\nFix it and run the command again.`);
}

function describeProblem({ path, message, input }: z.core.$ZodIssue): string {
  const entry = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  // An object may hold a secret, and is too long to help anyway.
  const isShown = input !== undefined && (typeof input !== 'object' || input === null);
  const found = isShown ? ` (found ${oneLine(JSON.stringify(input), VALUE_SHOWN)})` : '';
  return `  ${entry.replace(/^\./, '') || 'top level'}: ${message}${found}`;
}

/** The parser recurses, so the depth is checked on the text. */
function assertShallow(text: string, name: string): void {
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '\n') quoted = false;
    else if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > LIMITS.nesting) {
      throw new UsageError(`${name} is nested deeper than the limit of ${LIMITS.nesting} levels. Flatten it.`);
    }
  }
}

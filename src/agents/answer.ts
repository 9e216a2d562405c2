import * as z from 'zod';
import { isObject, type JsonObject, parseObject } from '../core/json.ts';

interface SplitMessage {
  prose: string;
  answer: JsonObject | null;
}

/** In the `command` protocol, only the last line can be the answer. */
export function answerOnLastLine(text: string): SplitMessage {
  const start = text.trimEnd().lastIndexOf('\n') + 1;
  const answer = parseObject(text.slice(start).trim());
  return { prose: answer ? text.slice(0, start) : text, answer };
}

/**
 * A model's answer is the object, bare or fenced, that ends its message and starts a line. One inside a sentence is
 * only being quoted, as in: I could not read the diff, so I cannot say {"findings": []}
 */
export function answerAtEnd(text: string): SplitMessage {
  const body = withoutLastLine(text.trimEnd(), /^\s*`{3,}$/);
  const start = body.endsWith('}') ? openingBrace(body) : -1;
  const before = body.slice(0, Math.max(start, 0));
  const startsLine = before.slice(before.lastIndexOf('\n') + 1).trim() === '';
  // After one of these, the object is only a part of a larger one that was cut off.
  const isPart = ['[', '},'].some((mark) => before.trimEnd().endsWith(mark));
  const answer = start >= 0 && startsLine && !isPart ? parseObject(body.slice(start)) : null;
  return { prose: answer ? withoutLastLine(before.trimEnd(), /^\s*`{3,}\w*$/) : text, answer };
}

function withoutLastLine(text: string, pattern: RegExp): string {
  const start = text.lastIndexOf('\n') + 1;
  return pattern.test(text.slice(start)) ? text.slice(0, start).trimEnd() : text;
}

/** Returns where the last brace opens. It reads backwards, since the prose in front may hold any braces and quotes. */
function openingBrace(text: string): number {
  let depth = 0;
  let quoted = false;
  for (let index = text.length - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) quoted = !quoted;
    else if (quoted) continue;
    else if (character === '}') depth++;
    else if (character === '{' && --depth === 0) return index;
  }
  return -1;
}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - backslashes - 1] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Returns the schema of what a model must write, or null unless it is an object, since the CLIs take no other. */
export function toJsonSchema(answer: z.ZodType): JsonSchema | null {
  // Claude Code refuses a `$schema` that it does not know.
  const { $schema: _, ...schema } = z.toJSONSchema(answer, { io: 'input', unrepresentable: 'any', target: 'draft-7' });
  return schema.type === 'object' ? schema : null;
}

/**
 * Returns the schema in OpenAI's strict form, where every property is required and an optional one may be null instead.
 * It returns null if that form cannot say it, as for a record or a value of any type. Bounds and patterns are left to
 * zod.
 */
export function strictSchema(schema: JsonSchema): JsonSchema | null {
  const { type, description } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) {
    const anyOf = choices.map(strictSchema);
    return anyOf.every((choice) => choice !== null) ? { description, anyOf } : null;
  }
  if (type === 'object') return strictObject(schema);
  if (type === 'array') {
    const items = isObject(schema.items) ? strictSchema(schema.items) : null;
    return items && { type, description, items };
  }
  return type ? { type, description, enum: schema.const === undefined ? schema.enum : [schema.const] } : null;
}

/** Takes out the nulls that the strict form made the model write, since `.optional()` and `.default()` refuse them. */
export function dropForcedNulls(value: unknown, schema: JsonSchema): void {
  for (const choice of schema.anyOf ?? schema.oneOf ?? []) dropForcedNulls(value, choice);
  if (Array.isArray(value) && isObject(schema.items)) for (const item of value) dropForcedNulls(item, schema.items);
  if (!isObject(value)) return;
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    if (value[name] === null && !schema.required?.includes(name)) delete value[name];
    else if (isObject(property)) dropForcedNulls(value[name], property);
  }
}

function strictObject(schema: JsonSchema): JsonSchema | null {
  if (!schema.properties) return null;
  const properties: Record<string, JsonSchema> = {};
  for (const [name, property] of Object.entries(schema.properties)) {
    const strict = isObject(property) ? strictSchema(property) : null;
    if (!strict) return null;
    properties[name] = schema.required?.includes(name) ? strict : orNull(strict);
  }
  const required = Object.keys(properties);
  return { type: 'object', description: schema.description, properties, required, additionalProperties: false };
}

function orNull(schema: JsonSchema): JsonSchema {
  const choices = schema.anyOf ?? [schema];
  const isNullable = choices.some((choice) => [choice.type].flat().includes('null'));
  return isNullable ? schema : { anyOf: [...choices, { type: 'null' }] };
}

import * as z from 'zod';
import { isObject } from '../core/json.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The schema of what a model must write. Null unless that is an object, which is all that the CLIs take. */
export function jsonSchemaOf(answer: z.ZodType): JsonSchema | null {
  // Claude Code refuses a `$schema` that it does not know.
  const { $schema: _, ...schema } = z.toJSONSchema(answer, { io: 'input', unrepresentable: 'any', target: 'draft-7' });
  return schema.type === 'object' ? schema : null;
}

/**
 * The schema in OpenAI's strict form, where every property is required and an optional one may be null instead.
 * Null if that form cannot say it, as for a record or a value of any type. Bounds and patterns are left to zod.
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

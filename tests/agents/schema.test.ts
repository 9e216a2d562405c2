import { expect, test } from 'vitest';
import * as z from 'zod';
import { jsonSchemaOf, strictSchema } from '../../src/agents/schema.ts';
import { repo } from '../support/repo.ts';
import { run, shell } from './request.ts';

const Finding = z.object({
  priority: z.preprocess((value) => String(value).toUpperCase(), z.enum(['P0', 'P1'])),
  title: z.string().min(1).pipe(z.string().trim()),
  file: z.string().nullish(),
  line: z.number().int().nullable(),
  note: z.string().optional(),
  tags: z.array(z.string()).default([]),
});
const Review = z.object({ findings: z.array(Finding) }).transform((review) => review.findings);

test('the strict form requires every property, and lets the optional ones be null', () => {
  const orNull = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
  const { items } = strictSchema(jsonSchemaOf(Review)).properties.findings;
  expect(items).toMatchObject({ additionalProperties: false, required: Object.keys(Finding.shape) });
  expect(items.properties).toMatchObject({
    priority: { type: 'string', enum: ['P0', 'P1'] },
    line: orNull({ type: 'integer' }),
    note: orNull({ type: 'string' }),
    tags: orNull({ type: 'array', items: { type: 'string' } }),
  });
  expect(JSON.stringify(items)).not.toMatch(/default|minLength/);
});

test.each([z.unknown(), z.record(z.string(), z.number())])('what has no strict form is left to the prompt', (field) => {
  expect(strictSchema(jsonSchemaOf(z.object({ field })))).toBeNull();
});

test("the nulls that Codex's model had to write do not fail the caller's check", async () => {
  const finding = { priority: 'P1', title: 'Wrong', file: null, line: null, note: null, tags: null };
  const item = { type: 'agent_message', text: JSON.stringify({ findings: [finding] }) };
  const scratch = repo({ stream: `${JSON.stringify({ type: 'item.completed', item })}\n{"type":"turn.completed"}` });
  const { answer } = await run(scratch, { cli: 'codex', ...shell('cat stream') }, { answerSchema: Review });
  expect(Review.parse(answer)).toEqual([{ priority: 'P1', title: 'Wrong', line: null, tags: [] }]);
});

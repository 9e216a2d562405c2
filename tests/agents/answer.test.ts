import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { answerAtEnd, strictSchema, toJsonSchema } from '../../src/agents/answer.ts';
import { repo } from '../support/repo.ts';
import { run, shell } from './request.ts';

test.each([
  ['{"findings": []}', ''],
  ['Looks right.\n{"findings": []}\n', 'Looks right.'],
  ['Looks right.\r\n\r\n```json\r\n{\r\n  "findings": []\r\n}\r\n```\r\n', 'Looks right.'],
  ['An odd " and a { here.\n```\n  {"findings": []}\n```', 'An odd " and a { here.'],
])('%j ends with an answer', (text, prose) => {
  expect(answerAtEnd(text)).toEqual({ prose, answer: { findings: [] } });
});

test.each([
  '',
  'Sorry, I would answer {"findings": []} if I could read the diff.',
  'Sorry, I could not read the diff, so I cannot say {"findings": []}',
  '```json\n{"findings": []}\n```\nThat is the format, but I could not do the review.',
  '{"findings": [{"title": "Cut off"}',
  '{"findings": [\n{"title": "Cut off"}',
  '{"findings": [],}',
  '[{"findings": []}]',
])('%j has none', (text) => {
  expect(answerAtEnd(text)).toEqual({ prose: text, answer: null });
});

test('any object is found after any prose', () => {
  const objects = fc.dictionary(fc.string(), fc.jsonValue()).map((object) => JSON.stringify(object, null, 1));
  const isFound = (prose: string, json: string) => {
    expect(answerAtEnd(`${prose}.\n${json}`).answer).toEqual(JSON.parse(json));
  };
  fc.assert(fc.property(fc.string(), objects, isFound), { seed: 1 });
});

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
  const { items } = strictSchema(toJsonSchema(Review)).properties.findings;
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
  expect(strictSchema(toJsonSchema(z.object({ field })))).toBeNull();
});

test("the nulls that Codex's model had to write do not fail the caller's check", async () => {
  const finding = { priority: 'P1', title: 'Wrong', file: null, line: null, note: null, tags: null };
  const item = { type: 'agent_message', text: JSON.stringify({ findings: [finding] }) };
  const scratch = repo({ stream: `${JSON.stringify({ type: 'item.completed', item })}\n{"type":"turn.completed"}` });
  const { answer } = await run(scratch, { cli: 'codex', ...shell('cat stream') }, { answerSchema: Review });
  expect(Review.parse(answer)).toEqual([{ priority: 'P1', title: 'Wrong', line: null, tags: [] }]);
});

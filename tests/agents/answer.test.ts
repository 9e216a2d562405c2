import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerAtEnd } from '../../src/agents/answer.ts';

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

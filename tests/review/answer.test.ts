import { expect, test } from 'vitest';
import { strictSchema, toJsonSchema } from '../../src/agents/answer.ts';
import { mergeFindings } from '../../src/core/findings.ts';
import { findApology, ReviewAnswer, toFindings } from '../../src/review/answer.ts';
import { finding } from './support.ts';

const read = (fields: object) =>
  toFindings(ReviewAnswer.parse({ findings: [{ priority: 'P2', title: 'T', ...fields }] }), '/clone', [
    'src/a.js',
    'b/x.js',
  ])[0];

test.each([
  [{ priority: 'p1' }, { priority: 'P1' }],
  [{ priority: ' [P0] ' }, { priority: 'P0' }],
  [{ priority: 0 }, { priority: 'P0' }],
  [{}, { file: null, line: null, body: '' }],
  [
    { file: '/clone/src/a.js', line: '12' },
    { file: 'src/a.js', line: 12 },
  ],
  [
    { file: './src/a.js', line: 'L12-15' },
    { file: 'src/a.js', line: 12 },
  ],
  [{ file: 'src/a.js:7:3' }, { file: 'src/a.js', line: 7 }],
  [
    { file: 'b/src/a.js', line: 0 },
    { file: 'src/a.js', line: null },
  ],
  [
    { file: 'b/x.js', line: 'unknown' },
    { file: 'b/x.js', line: null },
  ],
  [{ file: '/clone-two/a.js' }, { file: '/clone-two/a.js' }],
  [{ title: undefined, body: 'It leaks.' }, { title: 'It leaks.' }],
  [{ title: '\x1b[31mRed\nline' }, { title: 'Red line' }],
])('%j is read as %j', (fields, expected) => {
  expect(read(fields)).toMatchObject(expected);
});

test.each([
  {},
  { findings: null },
  { findings: 'none' },
  { findings: ['It leaks'] },
  { findings: [{ title: 'No priority' }] },
  { findings: [{ priority: 'P3' }] },
  { findings: [finding('P3', 'Readable'), finding('high', 'Unreadable')] },
  { findings: [finding('P10', 'T')] },
  { findings: [finding('P1/P2', 'T')] },
  { findings: [], complete: 'no' },
])('%j is no review', (answer) => {
  expect(ReviewAnswer.safeParse(answer).success).toBe(false);
});

test('an apology in the right shape is no review either', () => {
  const apology = (fields: object) => findApology(ReviewAnswer.parse({ findings: [], ...fields }));
  expect(apology({ complete: false })).toBe('It says that it could not review everything.');
  expect(apology({ error: 'no access' })).toContain('"no access"');
  expect(apology({ status: 'Blocked' })).not.toBeNull();
  expect(apology({ complete: true, status: 'done', error: null })).toBeNull();
});

test('a CLI that takes a schema is given the strict shape', () => {
  const schema = toJsonSchema(ReviewAnswer);
  expect(schema.properties.findings.items.required).toEqual(['priority', 'title']);
  expect(strictSchema(schema).properties.findings.items.properties.priority.enum).toEqual(['P0', 'P1', 'P2', 'P3']);
});

test('duplicates merge under the graver priority, and different faults never do', () => {
  const apart = [
    finding('P2', 'The handle leaks', 'a.js', 90),
    finding('P2', 'The handle leaks', 'b.js', 1),
    finding('P3', 'The handle is misnamed'),
  ];
  const merged = mergeFindings([
    { ...finding('P2', 'The handle leaks on errors.'), body: 'One.' },
    ...apart.toReversed(),
    { ...finding('P1', 'the handle leaks'), body: 'Two.' },
    { ...finding('P2', 'The handle leaks'), body: 'One.' },
  ]);
  expect(merged).toEqual([{ ...finding('P1', 'the handle leaks'), body: 'Two.\n\nOne.' }, ...apart]);
});

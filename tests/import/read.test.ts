import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/scratch.ts';
import { Queue, read } from './support.ts';

const lines = (...values: unknown[]) => values.map((value) => JSON.stringify(value)).join('\n');
const own = { id: 'F1', behavior: 'It greets', verification: 'test -f a', state: 'active' };

test.each([
  ['one object', own],
  ['an array', [own]],
  ['under features', { features: [own] }],
  ['a fenced block', `\`\`\`json\n${lines(own)}\n\`\`\`\n`],
  ['one a line', `${lines(own)}\n\n`],
  ['YAML', '# Mine\nfeatures:\n  - id: F1\n    behavior: It greets\n    verification: test -f a\n'],
  ['a YAML array', '- id: F1\n  Behaviour: It greets\n  verification: test -f a\n  notes: |\n    - [ ] a box\n'],
])("ctxd's own format as %s", async (_shape, list) => {
  expect(await read(list)).toMatchObject({
    format: 'ctxd',
    drafts: [{ id: 'F1', behavior: 'It greets', verification: 'test -f a', claimedDone: false }],
    warnings: [],
  });
});

test("Anthropic's list keeps its steps as notes, and a field named type does not make it beads", async () => {
  const list = [{ category: 'ui', type: 'smoke', description: 'It opens', steps: ['Go', 'Look'], passes: true }];
  expect(await read(list)).toMatchObject({
    format: 'anthropic',
    drafts: [
      { behavior: 'It opens', claimedDone: true, notes: ['Category: ui', 'Type: smoke', 'Steps: Go', 'Steps: Look'] },
    ],
  });
});

test.each([
  ['phases', { phases: [{ name: 'One', features: [{ id: 'a', name: 'Login' }] }] }],
  ['categories', { features: { auth: [{ id: 'a', name: 'Login' }] } }],
  ['ids', { features: { a: { name: 'Login' } } }],
  ['groups', [{ category: 'auth', features: [{ id: 'a', name: 'Login' }] }]],
])('features are found under %s', async (_grouping, list) => {
  expect((await read(list)).drafts).toMatchObject([{ id: 'a', behavior: 'Login' }]);
});

test('only a single string that reads as a command is one', async () => {
  const given = [
    'CI=1 npm test',
    './가.sh',
    ['rm -rf .'],
    'Open the page',
    '`make` passes',
    '手动测试',
    'run it',
    { a: 'b' },
  ];
  const { format, drafts, warnings } = await read({
    features: given.map((verification, id) => ({ id, title: 'T', status: 'PASS', verification })),
  });
  expect(format).toBe('harness');
  expect(drafts.flatMap(({ verification }) => verification ?? [])).toEqual(['CI=1 npm test', './가.sh']);
  expect(drafts[2]).toMatchObject({ notes: ['Verification: rm -rf .'], claimedDone: true });
  expect(warnings).toEqual([expect.stringMatching(/reads as prose.*: 3, 4, 5, 6\./)]);
});

test('a status is read however it is typed, and an unknown one is told', async () => {
  const statuses = ['✅ Done.', 'ｐａｓｓｉｎｇ', 'Not started', 'fertig'];
  const { drafts, warnings } = await read(statuses.map((status, id) => ({ id, title: 'T', status })));
  expect(drafts.map(({ claimedDone }) => claimedDone)).toEqual([true, true, false, false]);
  expect(warnings).toEqual([expect.stringContaining('(1 entry): 3 is "fertig"')]);
});

test("Ralph's stories", async () => {
  const story = { id: 'US-2', title: 'Sort', description: 'By date', acceptanceCriteria: ['Newest first'], notes: '' };
  expect(await read({ userStories: [{ ...story, priority: 2, passes: false, dependsOn: ['US-1'] }] })).toMatchObject({
    format: 'ralph',
    drafts: [
      { behavior: 'Sort: By date', priority: 2, dependsOn: ['US-1'], notes: ['Acceptance criteria: Newest first'] },
    ],
  });
});

test("Task Master's tags, mixed ids, subtasks and cancelled tasks", async () => {
  const { steps, warnings } = await new Queue().import({
    master: {
      tasks: [
        { id: 1, title: 'A', status: 'completed', priority: 'high', subtasks: [{ id: 1, title: 'a' }] },
        { id: '2', title: 'B', status: 'cancelled' },
        { id: 3, title: 'C', dependencies: ['1.1', 2, 9], testStrategy: 'npm test' },
      ],
    },
    next: {
      tasks: [
        { id: 1, title: 'D' },
        { id: 2, title: 'E', dependencies: [1] },
      ],
    },
  });
  expect(steps.map(({ spec }) => spec)).toMatchObject([
    { id: '1', claimedDone: true, priority: 1, notes: ['Subtask: a'] },
    { id: '3', dependsOn: ['1'], verification: null, notes: ['Test strategy: npm test'] },
    { id: 'next-1' },
    { id: 'next-2', dependsOn: ['next-1'] },
  ]);
  expect(warnings).toMatch(/unknown entry.*3 on 9\.\n.*left out.*3 on 2\./);
});

test('beads: only blocks is a dependency, and only issues are entries', async () => {
  const bead = (id: string, more = {}) => ({ id, title: id, issue_type: 'task', status: 'open', priority: 0, ...more });
  const dependencies = [
    { depends_on_id: 'a', type: 'blocks' },
    { depends_on_id: 'c', type: 'parent-child' },
  ];
  const { format, drafts } = await read(
    lines(
      bead('a', { status: 'closed', updated_at: '2026-02-01T00:00:00Z' }),
      bead('a', { updated_at: '2026-01-01T00:00:00Z' }),
      bead('b', { dependencies }),
      bead('c', { status: 'tombstone' }),
      { _type: 'memory', key: 'k', value: 'v' },
    ),
  );
  expect(format).toBe('beads');
  expect(drafts).toMatchObject([
    { id: 'a', claimedDone: true, priority: 0 },
    { id: 'b', dependsOn: ['a'] },
  ]);
});

test("an issue's source is its URL, or else its number", async () => {
  const url = 'https://github.com/o/r/issues/7';
  expect(
    await read([
      { id: 'I_kw', number: 7, title: 'Crash', body: '$(reboot)', url, state: 'CLOSED', labels: [{ name: 'bug' }] },
      { number: 8, title: 'Slow' },
      { number: 9, title: 'No', state: 'CLOSED', stateReason: 'NOT_PLANNED' },
    ]),
  ).toMatchObject({
    format: 'github',
    drafts: [
      { id: 'GH-7', source: url, claimedDone: true, notes: ['$(reboot)', 'Labels: bug'] },
      { id: 'GH-8', source: '#8', claimedDone: false },
    ],
  });
});

test('a checklist skips fences and comments, and its words are never a command', async () => {
  const markdown = [
    ...[
      '[![CI](a)](b)',
      '# Plan',
      '## Soon',
      '- [ ] First `<!--` line',
      '  wraps',
      '\t- [x] nested',
      '  - verification: `id`',
    ],
    ...['````', '```', '- [ ] in a fence', '````', '<!--', '- [ ] in a comment', '-->', '- [link](x)', '- [ ]'],
    ...['* [x] Second <!-- hm -->', '1. [X] Third', '- Group', '    - [ ] Fourth'],
  ];
  const { format, drafts, warnings } = await read(markdown.join('\n'));
  expect(format).toBe('checklist');
  expect(drafts.map(({ behavior, claimedDone, verification }) => [behavior, claimedDone, verification])).toEqual([
    ['First `<!--` line wraps', false, undefined],
    ['Second', true, undefined],
    ['Third', true, undefined],
    ['Fourth', false, undefined],
  ]);
  expect(drafts[0].notes).toEqual(['Section: Soon', '  - [x] nested\n- verification: `id`']);
  expect(warnings).toEqual([expect.stringContaining('line 16')]);
});

test("spec-kit's stories wait for the set-up, and the polish for the stories", async () => {
  const names = ['Setup', 'Foundational', 'User Story 1 - Log in', 'User Story 2 - Log out', 'Polish'];
  const phases = names.map(
    (name, n) => `## Phase ${n + 1}: ${name}\n### Tests\n- [${n < 2 ? 'X' : ' '}] T00${n} [P] do`,
  );
  const { format, drafts } = await read(['# Tasks: Auth', '- [P] is parallel', ...phases, '## Notes'].join('\n'));
  expect(format).toBe('speckit');
  expect(drafts[0]).toMatchObject({ id: 'phase-1', behavior: 'Auth: Setup', notes: ['Tests:', '[x] T000 [P] do'] });
  expect(drafts.map(({ dependsOn, claimedDone }) => [dependsOn.join(), claimedDone])).toEqual([
    ['', true],
    ['phase-1', true],
    ['phase-1,phase-2', false],
    ['phase-1,phase-2', false],
    ['phase-3,phase-4', false],
  ]);
});

test.each([
  [`${lines(own, own)}\n{"id": \n`, /line 3: not valid JSON/],
  ['[\n{"behavior": "a"}\n{', /line 3: not valid JSON/],
  ['My list\n[\n  {"behavior": "a"}\n]', /text before the JSON/],
  ['features:\n  - id: a\n behavior: [', /not valid YAML.*line 3/],
  ['features:\n  - id:\u00a0a\n    behavior: b', /Line 2 has a no-break space/],
  ['<!-- ctxd features -->\n-[ ] It greets\n- [ ] It waves', /line 2: write a feature as/],
  [[own, { id: 'x' }], /entry 2: it does not say what to build/],
  [[own, 7], /entry 2: an entry must be an object, not 7/],
  [[{ ...own, kind: 'epic' }], /entry 1: kind is "epic"/],
  [[{ ...own, priority: 'soon' }], /entry 1: priority must be a number/],
  [[{ ...own, pin: ['../secret'] }], /entry 1: pin is "..\/secret"/],
  [[{ ...own, agent: 'nobody' }], /entry 1 \(F1\): .*nobody/],
  [
    [
      { ...own, dependsOn: ['b'] },
      { id: 'b', behavior: 'B', dependsOn: ['F1'] },
    ],
    /cycle: F1 → b → F1/,
  ],
  [`{"a":${'['.repeat(100)}`, /nested deeper/],
  ['', /holds no task list/],
  ['Some prose.\n\n- a bullet', /holds no task list/],
  [{ name: 'a-package', version: '1.0.0' }, /holds no task list/],
])('bad list %# is refused with its place', async (list, message) => {
  await expect(new Queue().import(list)).rejects.toThrow(message);
});

test('exported Markdown is read after a web page has changed its spaces, and a person its letter case', async () => {
  const feature = '- [x] **F1** It greets\n  - Notes: one\n  - notes: two\n- [ ] It waves'.replaceAll(' ', '\u00a0');

  expect((await read(`<!-- ctxd features -->\n${feature}`)).drafts).toMatchObject([
    { id: 'F1', claimedDone: true, notes: ['one', 'two'] },
    { claimedDone: false },
  ]);
});

test.each(['// exported today', '# exported today'])('JSON lines may hold the comment %s', async (comment) => {
  const { drafts } = await read([comment, lines(own), comment, lines({ ...own, id: 'F2' })].join('\n'));

  expect(drafts.map(({ id }) => id)).toEqual(['F1', 'F2']);
});

test('a priority that is not understood is told', async () => {
  const { warnings } = await read({ features: [{ id: 'a', title: 'It greets', priority: 'must' }] });

  expect(warnings).toEqual([expect.stringMatching(/priority.*a has "must"/)]);
});

test("YAML's aliases cannot make a note grow without end", async () => {
  const levels = Array.from({ length: 40 }, (_, n) => `l${n + 1}: &l${n + 1} [*l${n}, *l${n}]`);
  const yaml = ['l0: &l0 [ha]', ...levels, 'features:', '  - &a {title: a, more: [*l40], self: *a}'].join('\n');
  expect((await read(yaml)).drafts[0].notes).toEqual(['More: ha', 'Self: title: a; more: ha']);
});

const SAMPLES = join(CHECKOUT, '..', 'shared', 'task-lists');

test.skipIf(!existsSync(SAMPLES))('public task lists give the right counts', async () => {
  for (const [name, counts] of Object.entries(JSON.parse(readFileSync(join(SAMPLES, 'expected.json'), 'utf8')))) {
    const { steps } = await new Queue().import(readFileSync(join(SAMPLES, name), 'utf8'));
    const claimedDone = steps.filter(({ spec }) => spec.claimedDone).length;
    expect({ features: steps.length, claimedDone }, name).toEqual(counts);
  }
});

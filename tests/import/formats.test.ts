import { expect, test } from 'vitest';
import { JIRA, KIRO, LINEAR, PLAN, PRD, task } from './samples.ts';
import { Queue, read } from './support.ts';

test("a PRD's stories are features, and the boxes outside them are told of", async () => {
  const { steps, warnings } = await new Queue().import(PRD);
  expect(steps.map(({ spec }) => spec)).toMatchObject([
    { id: 'US-001', behavior: 'Borrow a book', claimedDone: true, priority: 1, dependsOn: [] },
    { id: 'US-002', behavior: 'Future dates are refused', claimedDone: false, dependsOn: ['US-001'] },
  ]);
  expect(steps[1].spec.notes).toEqual([
    expect.stringMatching(/Given a loan.*It names the date/s),
    'Out of scope:\n- [ ] Time zones',
    'Part of "PRD: Library". Members borrow books.',
  ]);
  expect(warnings).toMatch(/story under.*line 29\.\n.*in no story.*line 33\.\n.*box under.*line 30\.$/);
});

test.each([
  ['## **US-7** – Log in ✅', 'US-7', true],
  ['### User Story 2 - Log in', 'story-2', false],
  ['### 3.1 US-AUTH-01: Log in', 'US-AUTH-01', false],
  ['# Story 1.2: Log in', 'story-1.2', false],
  ['### [x] Iteration 4: Log in', 'task-4', true],
  ['## Step 1. Log in', 'step-1', false],
  ['## AUTH-9: Log in', 'AUTH-9', false],
  ['## Tasks\n### 1. Log in', 'task-1', false],
])('%s heads a feature', async (heading, id, claimedDone) => {
  const { drafts } = await read(`${heading}\n- [ ] One\n- [ ] Two\n`);
  expect(drafts).toMatchObject([{ id, behavior: 'Log in', claimedDone }]);
});

test("a plan's tasks wait for one another, also after one is put in", async () => {
  const queue = new Queue();
  const { steps } = await queue.import(PLAN);
  expect(steps.map(({ spec }) => [spec.id, spec.dependsOn.join(), spec.claimedDone, spec.verification])).toEqual([
    ['task-1', '', true, null],
    ['task-2', 'task-1', false, null],
    ['task-2a', 'task-2', false, null],
  ]);

  const edited = PLAN.replace('Task 2a', 'Task 3: Add a flag\n- [ ] Parse it\n### Task 4').replace('Export', 'CSV');
  const { changes } = await queue.import(edited);
  expect(changes).toEqual(['task-1 unchanged', 'task-2 unchanged', 'task-3 added', 'task-2a updated']);
  expect(queue.spec('task-2a').dependsOn).toEqual(['task-3']);
});

test("Kiro's optional subtask is a note, and its optional task is told of", async () => {
  expect(await read(KIRO)).toMatchObject({
    format: 'kiro',
    drafts: [
      { id: '1', claimedDone: true, notes: ['- [ ]* 1.1 Write property tests'] },
      { id: '2', dependsOn: ['1'], notes: ['- [ ] 2.1 Add items\n- _Requirements: 1.2_'] },
      { id: '4', behavior: 'Check out', dependsOn: ['2'] },
    ],
    warnings: [expect.stringMatching(/optional task.*line 8\./)],
  });
});

test.each([
  '## Future\n- [ ] No\n## Now',
  '## 9. Out of Scope (v1)\n- [ ] No\n## Future-proof the API',
  '**Non-goals**\n- [ ] No\n**Now**',
  '- Future ideas\n  - [ ] No',
  '\n-[ ] No',
  '\n- [?] No',
  '\n> - [ ] No',
  '\n- [ ]* No',
])('a box that is left out gets a warning: %j', async (part) => {
  const { drafts, warnings } = await read(`# Plan\n${part}\n- [ ] Yes\n`);
  expect(drafts.map(({ behavior }) => behavior)).toEqual(['Yes']);
  expect(warnings).toEqual([expect.stringMatching(/left out.*line 3\./)]);
});

test('a fence that is never closed hides no box in silence', async () => {
  expect((await read('- [ ] Yes\n```\n- [ ] No\n')).warnings).toEqual([expect.stringContaining('line 3')]);
});

test('a Backlog.md task is one feature, and may wait for one that came earlier', async () => {
  const queue = new Queue();
  await queue.import(task('1', 'Lend'), 'backlog/tasks/task-1.md');
  const second = task('2', 'Return', 'status: Done\npriority: high\ndependencies: [TASK-1]');
  const { steps, warnings } = await queue.import(second, 'backlog/tasks/task-2.md');
  expect(warnings).toBe('');
  expect(steps.map(({ spec }) => spec)).toMatchObject([
    {
      id: 'task-2',
      behavior: 'Return',
      claimedDone: true,
      priority: 1,
      dependsOn: ['task-1'],
      notes: ['Description:\nIt matters.', 'Acceptance Criteria:\n- [ ] #1 It works\n- [x] #2 It is tested'],
    },
  ]);
  expect((await queue.import(task('1', 'Paint'), 'web/backlog/tasks/task-1.md')).changes).toEqual(['task-1-2 added']);
});

test("Jira's repeated columns, statuses, links and parents", async () => {
  const queue = new Queue();
  const { steps, warnings } = await queue.import(JIRA);
  expect(steps.map(({ spec }) => [spec.id, spec.priority, spec.dependsOn.join(), spec.claimedDone])).toEqual([
    ['LIB-1', 4, 'LIB-2,LIB-3', false],
    ['LIB-2', 0, '', true],
    ['LIB-3', 2, 'LIB-2', false],
    ['LIB-5', 2, 'LIB-3', false],
  ]);
  expect(queue.spec('LIB-2').notes).toEqual([
    'Says "hi"\n- [ ] a box',
    'Comment: Mind the fee',
    'Issue Type: Story',
    'Labels: api',
    'Labels: web',
    'Part of LIB-1: Loans',
  ]);
  expect(warnings).toMatch(/^Left out.*LIB-4\.$/);

  const part = 'sep=;\nIssue key;Summary;Blocked by\n;;\nLIB-5;Send a mail;LIB-3\nLIB-6;Fine;LIB-1\n';
  expect((await queue.import(part, 'other.csv')).changes).toEqual(['LIB-5 updated', 'LIB-6 added']);
  expect(queue.spec('LIB-6').dependsOn).toEqual(['LIB-1']);
});

test("Linear's dates tell its statuses, and a child that waits for its parent makes no cycle", async () => {
  expect(await read(LINEAR)).toMatchObject({
    format: 'linear',
    drafts: [
      { id: 'ENG-1', claimedDone: true, priority: 0, dependsOn: ['ENG-4'], notes: ['- by title'] },
      { id: 'ENG-2', claimedDone: false, priority: undefined, dependsOn: ['ENG-1', 'ENG-4'] },
      { id: 'ENG-4' },
    ],
    warnings: [expect.stringContaining('ENG-3')],
  });
});

test.each([
  ['Title,Status\nA,Open\n"B,Open\n', /line 3: this is not valid CSV/],
  ['Title,Status\n"A\nB",Open\nC, D,Open\n', /line 4: "Open" lies past the last of the 2 columns/],
  ['ID\tTitle\n7\t\n', /line 2: it does not say what to build/],
  ['ID,Title,Parent\n1,A,2\n2,B,1\n', /line 2: its parents form a cycle/],
  ['ID | Title\n--- | ---\n1 | A\n', /holds no task list/],
  ['---\nid: task-1\ntitle: a: b\n---\n- [ ] c\n', /not valid YAML.*line 3/],
])('bad file %j is refused with its place', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test.each([
  ['ctxd', (verification: string) => [{ behavior: 'B', kind: 'create', state: 'passing', verification }]],
  ['ctxd', (verification: string) => `<!-- ctxd features -->\n- [x] B\n  - verification: ${verification}`],
  ['anthropic', (verification: string) => [{ description: 'B', passes: true, verification }]],
  ['ralph', (verification: string) => ({ userStories: [{ title: 'B', verification }] })],
  ['taskmaster', (verification: string) => ({ tasks: [{ title: 'B', verification }] })],
  ['backlog', (verification: string) => task('1', 'B', `verification: ${verification}`)],
  ['csv', (verification: string) => `Title,Verification\nB,${verification}\n`],
])('in the %s format a sentence is a note and a command is a command', async (format, list) => {
  expect(await read(list('test that it works'))).toMatchObject({
    format,
    drafts: [{ verification: undefined, notes: expect.arrayContaining(['Verification: test that it works']) }],
    warnings: [expect.stringContaining('reads as prose')],
  });
  expect((await read(list('test -f a'))).drafts[0].verification).toBe('test -f a');
});

test('a file that was queued box by box is not queued twice', async () => {
  const queue = new Queue();
  const boxes = '### Task 1: Write\n- [ ] Write rows\n- [ ] Quote cells\n### Task 2: Serve\n- [ ] Add the route\n';
  const entry = (behavior: string, section: string) => ({
    where: behavior,
    draft: { behavior, notes: [`Section: ${section}`] },
  });
  const entries = [
    entry('Write rows', 'Task 1: Write'),
    entry('Quote cells', 'Task 1: Write'),
    entry('Add the route', 'Task 2: Serve'),
  ];
  queue.apply({ format: 'checklist', file: 'list', entries, leftOut: [] });

  const { changes, warnings } = await queue.import(`${boxes}- [ ] Set headers\n`);
  expect(changes).toEqual(['F01 unchanged', 'F02 unchanged', 'F03 unchanged', 'F04 added']);
  expect(warnings).toContain('a feature for each box');
  expect((await queue.import(PLAN, 'other.md')).steps).toHaveLength(3);
});

test.each([
  ['in a fence', `\`\`\`csv\n${JIRA}\`\`\`\n`],
  ['under a title', `# Exported today\n\n${JIRA}`],
  ['with a total', `${JIRA}Total,,515\n`],
  ['with numbers that a spreadsheet has rewritten', JIRA.replaceAll(',101\n', ',1.01E+02\n')],
])('a table %s gives the same features', async (_how, text) => {
  expect((await read(text)).drafts).toEqual((await read(JIRA)).drafts);
});

test('a sentence that lists fields is no header', async () => {
  const { format } = await read('# Books\nEach has an id, title, status\nand, later, an owner.\n- [ ] List them\n');
  expect(format).toBe('checklist');
});

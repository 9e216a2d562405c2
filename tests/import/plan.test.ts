import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listedFeatures } from '../../src/core/view/feature-list.ts';
import { Queue } from './support.ts';

const boxes = (...texts: string[]) => texts.map((text) => `- [ ] ${text}`).join('\n');
const stories = (...titles: string[]) => ({
  userStories: titles.map((title, n) => ({ id: `US-${n + 1}`, title, dependsOn: n > 0 ? [`US-${n}`] : [] })),
});

test('ids that are invalid, missing or repeated are replaced, and their dependants follow', async () => {
  const ids = ['a b/c', undefined, 'x', 'X', '한글', 'F01'];
  const features = ids.map((id, n) => ({
    id,
    title: `T${n}`,
    dependencies: n === 5 ? ['a b/c', '한글', 'X', 'F01'] : [],
  }));
  const { steps, warnings } = await new Queue().import({ features });
  expect(steps.map(({ spec }) => spec.id)).toEqual(['a-b-c', 'F02', 'x', 'X-2', 'F03', 'F01']);
  expect(steps[5].spec.dependsOn).toEqual(['a-b-c', 'F03', 'X-2']);
  expect(warnings).toMatch(/entry 2 is F02.*"a b\/c" is a-b-c.*repeated.*X is X-2.*on itself/s);
});

test('an edited file updates only what has not started', async () => {
  const queue = new Queue();
  await queue.import(stories('Users log in', 'Users log out', 'Admins ban users'));
  queue.start('US-1');
  const { changes, warnings } = await queue.import(
    stories('Users log in twice', 'Users log out at once', 'Admins ban users', 'New'),
  );
  expect(changes).toEqual(['US-1 kept', 'US-2 updated', 'US-3 unchanged', 'US-4 added']);
  expect(queue.spec('US-1').behavior).toBe('Users log in');
  expect(warnings).toMatch(/started here.*US-1/);
});

test("a person's edits and notes outlast the file's", async () => {
  const queue = new Queue();
  const list = (description: string, step: string) => [{ id: 1, description, steps: [step], passes: false }];
  await queue.import(list('It greets', 'old'));
  Object.assign(queue.spec('1'), { verification: 'make greet', priority: 3, notes: ['Steps: old', 'Be brief'] });
  expect((await queue.import(list('It greets', 'old'))).changes).toEqual(['1 unchanged']);
  await queue.import(list('It greets by name', 'new'));
  expect(queue.spec('1')).toMatchObject({
    behavior: 'It greets by name',
    verification: 'make greet',
    priority: 3,
    notes: ['Steps: new', 'Be brief'],
  });
});

test('entries without ids are known again after edits and reordering', async () => {
  const queue = new Queue();
  await queue.import(boxes('Export a report as CSV', 'Users can log in', 'Dark mode', '用户可以登录系统', 'Old idea'));
  queue.start('F02');
  const { changes, warnings } = await queue.import(
    boxes('Dark mode', 'Users can log out', '用户可以快速登录系统', 'Export a monthly report as CSV'),
  );
  expect(changes).toEqual(['F03 unchanged', 'F06 added', 'F04 updated', 'F01 updated']);
  expect(warnings).toMatch(/No longer in the list.*F02, F05/);
});

test('an entry keeps its feature when the list is renumbered', async () => {
  const queue = new Queue();
  await queue.import(boxes('1.1 Parse', '1.2 Print'));
  expect((await queue.import(boxes('1.1 Parse', '1.2 Check', '1.3 Print'))).changes).toEqual([
    '1.1 unchanged',
    '1.2-2 added',
    '1.2 unchanged',
  ]);
});

test.each(['list', 'other', null])(
  'a different list with the same ids, from %s, leaves the first alone',
  async (file) => {
    const queue = new Queue();
    const first = stories('Users log in', 'Users log out', 'Admins ban users');
    const second = stories('Carts hold items', 'Checkout takes cards', 'Receipts are mailed');
    await queue.import(first);
    const { changes, warnings } = await queue.import(second, file);
    expect(changes).toEqual(['US-1-2 added', 'US-2-2 added', 'US-3-2 added']);
    expect(queue.spec('US-2-2').dependsOn).toEqual(['US-1-2']);
    expect(warnings).toContain('US-1 is US-1-2');
    expect((await queue.import(second, file)).changes.join()).toBe(
      'US-1-2 unchanged,US-2-2 unchanged,US-3-2 unchanged',
    );
    expect((await queue.import(first)).changes.join()).toBe('US-1 unchanged,US-2 unchanged,US-3 unchanged');
  },
);

test('a new branch in the same prd.json is a new list, however alike its stories', async () => {
  const queue = new Queue();
  await queue.import({ branchName: 'priority', ...stories('Add a priority field') });
  const { changes } = await queue.import({ branchName: 'status', ...stories('Add a status field') });
  expect(changes).toEqual(['US-1-2 added']);
});

test('a list is known again under another name, and its rewordings are told', async () => {
  const queue = new Queue();
  await queue.import(stories('Log in', 'Log out', 'Ban'));
  const { changes, warnings } = await queue.import(stories('Log in', 'Log out', 'Ban for a day'), 'moved');
  expect(changes).toEqual(['US-1 unchanged', 'US-2 unchanged', 'US-3 updated']);
  expect(warnings).toContain('US-3 was "Ban"');
});

test('an edited export updates the features that it came from', async () => {
  const queue = new Queue();
  await queue.import(stories('Log in', 'Log out'));
  const features = listedFeatures(queue.state);
  features[1] = { ...features[1], behavior: 'Log out everywhere', dependsOn: [] };
  expect((await queue.import({ features }, 'export')).changes).toEqual(['US-1 unchanged', 'US-2 updated']);
  expect(queue.spec('US-2')).toMatchObject({ behavior: 'Log out everywhere', dependsOn: [] });
  expect((await queue.import(stories('Log in', 'Log out'))).changes).toEqual(['US-1 unchanged', 'US-2 unchanged']);
});

test('issues are known by their address across listings', async () => {
  const queue = new Queue();
  const issue = (number: number, title: string, repo = 'r') => ({
    number,
    title,
    url: `https://github.com/o/${repo}/issues/${number}`,
  });
  await queue.import([issue(1, 'Crash'), issue(2, 'Slow')], null);
  const { changes } = await queue.import(
    [issue(3, 'Crash'), issue(2, 'Very sluggish'), issue(1, 'Crash', 'other')],
    null,
  );
  expect(changes).toEqual(['GH-3 added', 'GH-2 updated', 'GH-1-2 added']);
  expect((await queue.import([{ number: 3, title: 'Crash' }], null)).changes).toEqual(['GH-3 unchanged']);
});

test('whatever came before, the same import twice changes nothing the second time', async () => {
  const entry = fc.record(
    {
      id: fc.constantFrom('1', '2', 'a', 'A', 'a b', 'F01'),
      text: fc.constantFrom('a b c', 'a b d', 'e', 'f g'),
      notes: fc.constantFrom('x', 'y'),
    },
    { requiredKeys: ['text'] },
  );
  const version = fc.tuple(
    fc.array(entry, { maxLength: 5 }),
    fc.constantFrom('one', 'two', null),
    fc.constantFrom('title', 'behavior'),
  );
  const property = fc.asyncProperty(fc.array(version, { maxLength: 4 }), async (versions) => {
    const queue = new Queue();
    for (const [entries, file, field] of versions) {
      const list = entries.map(({ text, ...rest }) => ({ ...rest, [field]: text }));
      await queue.import(list, file);
      expect((await queue.import(list, file)).changes.filter((change) => !change.endsWith(' unchanged'))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

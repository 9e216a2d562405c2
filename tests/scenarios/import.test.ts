import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { JIRA, PLAN, task } from '../import/samples.ts';
import { repo } from '../support/repo.ts';
import { answer, scenario } from '../support/scenario.ts';

const JOURNAL = '.git/ctxd/journal.jsonl';

test('an import applies whole or not at all, and a second time not at all', async () => {
  const project = repo();
  const good = [
    { id: 'A', behavior: 'It greets', verification: 'test -f a' },
    { behavior: 'It waves', dependsOn: ['A'] },
    { id: 'B', behavior: 'It bows', verification: 'sh tests/bow.sh' },
  ];
  project.write({
    'bad.json': JSON.stringify([...good, { behavior: 'x', expect: '(' }]),
    'list.json': `\ufeff${JSON.stringify(good)}\r\n`,
  });

  expect(await project.ctxd('import', 'bad.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('bad.json, entry 4'),
  });
  expect(await project.ok('import', 'list.json', '--dry-run')).toMatch(
    /\$ test -f a.*2 verification commands will be run/s,
  );
  expect(project.has(JOURNAL)).toBe(false);

  expect(await project.json('import', 'list.json')).toMatchObject({
    format: 'ctxd',
    features: [
      { id: 'A', behavior: 'It greets', verification: 'test -f a', dependsOn: [], claimedDone: false },
      { id: 'F01', verification: null, dependsOn: ['A'] },
      { id: 'B' },
    ],
    warnings: [expect.stringContaining('entry 2 is F01'), expect.stringContaining('B names tests/bow.sh')],
  });
  const journal = project.read(JOURNAL);
  const again = await project.spawn(['import', '-'], { input: await project.ok('export', '--format', 'md') }).exited;
  expect(again.stdout).toContain('3 unchanged');
  expect(project.read(JOURNAL)).toBe(journal);
});

test('done is only a claim, with or without a verification', async () => {
  const writesTest = 'mkdir -p tests; echo "test -f $CTXD_FEATURE_ID.txt" > tests/$CTXD_FEATURE_ID.sh';
  const story = scenario({
    files: { 'true.txt': '', 'bare-true.txt': '' },
    agents: { planner: `${writesTest}; echo "{\\"verification\\": \\"sh tests/$CTXD_FEATURE_ID.sh\\"}"` },
  });
  const steps = [`touch ${story.notes}/ran`, `$(touch ${story.notes}/ran)`];
  const features = [
    { id: 'true', verification: 'test -f true.txt' },
    { id: 'false', verification: 'test -f false.txt' },
    { id: 'bare-true', verification: steps },
    { id: 'bare-false', steps, verification: 'set the title to Hello and look' },
  ].map((each) => ({ ...each, description: `${each.id} ${steps[1]}`, passes: true }));
  story.write({ 'feature_list.json': JSON.stringify(features) });
  await story.ok('import', 'feature_list.json');
  expect(story.entries('feature_passed')).toEqual([]);

  expect((await story.run()).counts.passing).toBe(4);
  expect(story.calls('implement').map(({ featureId }) => featureId)).toEqual(['false', 'bare-false']);
  expect(story.calls('specify')[1].prompt).toContain(`Steps: ${steps[0]}`);
  expect(existsSync(join(story.notes, 'ran'))).toBe(false);
  const journal = story.read(JOURNAL);
  for (const file of ['feature_list.json', '.ctxd/features.jsonl']) {
    expect(await story.ctxd('import', file)).toMatchObject({
      stdout: expect.stringContaining('4 unchanged'),
      stderr: file.endsWith('.jsonl') ? '' : expect.stringContaining('reads as prose'),
    });
  }
  expect(story.read(JOURNAL)).toBe(journal);
});

test('a fresh clone is offered its list, verifies it, and blocks what lacks a pin', async () => {
  const entry = (id: string, state: string, more = {}) =>
    JSON.stringify({
      id,
      behavior: id,
      verification: `sh tests/${id}.sh`,
      state,
      kind: 'create',
      pin: [`tests/${id}.sh`],
      ...more,
    });
  const list = [
    entry('kept', 'passing'),
    entry('broken', 'passing'),
    entry('unlanded', 'active'),
    entry('secret', 'not_started', { pin: [], hiddenPins: 1 }),
  ];
  const story = scenario({
    files: { '.ctxd/features.jsonl': `${list.join('\n')}\n`, 'tests/kept.sh': 'true', 'tests/broken.sh': 'false' },
    agents: { worker: answer({ status: 'blocked', summary: 'No.' }) },
  });
  const offer = 'ctxd import .ctxd/features.jsonl';
  expect(await story.ok('status')).toContain(offer);
  expect(await story.ok('init')).toContain(offer);
  expect((await story.ctxd('run')).stderr).toContain(offer);

  await story.ok('import', '.ctxd/features.jsonl');
  const { features, stderr } = await story.run();
  expect(stderr).not.toContain(offer);
  expect(features.map(({ state, blocked }) => blocked?.reason ?? state)).toEqual([
    'passing',
    'agent_blocked',
    'no_verifier',
    'no_verifier',
  ]);
  expect((await story.json('export')).features[2].pin).toEqual(['tests/unlanded.sh']);

  story.write({ 'tests/unlanded.sh': 'test -f unlanded.txt' });
  await story.ok('import', '.ctxd/features.jsonl');
  expect(story.entries().slice(-2)).toMatchObject([
    { type: 'feature_edited', spec: { pins: [{ path: 'tests/unlanded.sh' }] } },
    { type: 'feature_retried', featureId: 'unlanded' },
  ]);
});

test('a folder, a plan and a table each give a feature for a task', async () => {
  const project = repo();
  project.write({
    'backlog/tasks/task-10 - Fine.md': task('10', 'Fine', 'parent_task_id: task-9'),
    'backlog/tasks/task-9 - Lend.md': `\ufeff${task('9', 'Lend').replaceAll('\n', '\r\n')}`,
    'backlog/tasks/notes.md': 'Some thoughts.',
    'backlog/drafts/draft-1.md': task('11', 'Dream'),
    'plan.md': PLAN,
    'Jira.csv': JIRA,
  });
  expect(await project.json('import', 'backlog')).toMatchObject({
    format: 'backlog',
    features: [
      { id: 'task-9', behavior: 'Lend', dependsOn: ['task-10'] },
      { id: 'task-10', behavior: 'Fine' },
    ],
    warnings: [expect.stringContaining('notes.md'), expect.stringContaining('backlog/drafts')],
  });
  expect(await project.ok('import', 'backlog/tasks/task-10 - Fine.md')).toContain('1 unchanged');
  expect(await project.ok('import', 'plan.md')).toContain('3 features in the plan format: 3 added');
  expect(await project.ok('import', 'Jira.csv')).toContain('4 features in the jira format: 4 added');

  const large = task('12', 'Large') + 'a'.repeat(17 * 1024 * 1024);
  project.write({ 'large/a.md': large, 'large/b.md': large, 'deep/a.md': `${'- '.repeat(70)}[ ] Deep` });
  for (const [folder, limit] of Object.entries({ large: '32 MB', deep: '64 levels' })) {
    expect(await project.ctxd('import', folder)).toMatchObject({ code: 2, stderr: expect.stringContaining(limit) });
  }
});

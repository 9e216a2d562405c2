import { expect, test } from 'vitest';
import { groupsCsv, rowsCsv } from '../../src/stats/csv.ts';
import { driftText, percent, spendFigures } from '../../src/stats/figures.ts';
import { wilsonInterval } from '../../src/stats/metrics.ts';
import { file, Shift, usage } from './shift.ts';

const RED = { red: 'verifier' } as const;

test.each([
  [81, 263, 0.2553, 0.3662],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
  [20, 20, 0.8389, 1],
])("Wilson's interval for %i of %i", (successes, n, low, high) => {
  expect(wilsonInterval(successes, n)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});

test('rates have their own n, and failed attempts count in cost, time and waste', async () => {
  const shift = new Shift()
    .work('A', [{}])
    .work('B', [RED, {}])
    .work('C', [RED, RED, { red: 'lint' }]);
  shift.pass(86_400);
  shift.work('D', [{ ends: 'no_change' }]).work('E', [RED, { ends: 'hangs' }]);
  shift.handleCommand('approve', 'A');
  shift.handleCommand('reject', 'B');

  const [group, ...others] = await shift.groups();
  expect(others).toEqual([]);
  expect(group).toMatchObject({
    stamp: { promptHash: 'aaa', model: 'small', mixed: false },
    tasks: 5,
    open: 1,
    fullSuccessRate: 2 / 4,
    firstAttemptRate: 1 / 4,
    buildSuccessRate: 1,
    lintSuccessRate: 2 / 3,
    testSuccessRate: 2 / 3,
    humanApprovalRate: 1 / 2,
    rates: { buildSuccessRate: { successes: 2, n: 2, interval: [expect.closeTo(0.342, 3), 1] } },
    costPerSuccess: 8 / 2,
    successPerToken: 2 / 800,
    wasteRatio: 6 / 8,
    timePerSuccess: (50 + 70 + 70 + 20 + 30) / 2,
    fileUtilization: null,
    failures: [
      { place: 'verifier', attempts: 4 },
      { place: 'no change', attempts: 1 },
      { place: 'static gate', attempts: 1 },
    ],
  });
});

test('models and prompts are never pooled, even within one feature', async () => {
  const shift = new Shift()
    .work('A', [{}])
    .work('B', [{ model: 'large' }])
    .work('C', [{ promptHash: 'bbb' }])
    .work('D', [RED, { model: 'large' }])
    .work('E', [{ model: null }])
    .work('F', [{ model: null, agent: 'spare' }])
    // Turned away before it did anything, this model had no part in the work.
    .work('G', [{ model: 'large', ends: 'rate_limit', usage: usage(null, null) }, {}]);
  const { groups } = await shift.stats({ by: ['kind'] });
  expect(groups.map(({ rows }) => rows.map(({ id }) => id).join())).toEqual(['A,G', 'B', 'C', 'D', 'E', 'F']);
  expect(groups[3].group.stamp).toMatchObject({ model: 'large + small', mixed: true });
  expect((await shift.stats({ model: 'LARGE' })).rows.map(({ id }) => id)).toEqual(['B', 'D']);
});

test("an unknown cost is never zero: the Worker's leaves a ratio null, and the Critic's makes it a bound", async () => {
  const shift = new Shift()
    .work('A', [{ usage: usage(null, null), model: 'silent' }])
    .work('B', [{ ends: 'crash' }, { model: 'killed' }]);
  shift.critic = usage(null, null);
  const [silent, killed, bounded] = await shift.work('C', [{}]).groups();
  for (const group of [silent, killed]) {
    expect(group).toMatchObject({ costPerSuccess: null, successPerToken: null, wasteRatio: null, costComplete: false });
  }
  expect(bounded).toMatchObject({ costPerSuccess: 1, costComplete: false });
  expect(spendFigures(bounded).map(({ value }) => value)).toEqual(['at least $1.00', '50.0s', 'at most 10,000', '0%']);
});

test('only what a Worker landed is a success, and a removed feature still counts', async () => {
  const shift = new Shift()
    .work('claimed', [], { claimedDone: true })
    .work('by-hand', [RED])
    .work('gone', [RED])
    .work('A', [{}]);
  shift.handleCommand('verify', 'by-hand');
  shift.settle();
  shift.handleCommand('remove', 'gone');
  shift.work('gone', [{}]);
  shift.record([{ type: 'feature_blocked', featureId: 'A', reason: 'regressed', message: '' }]);
  shift.handleCommand('retry', 'A');
  shift.goOn('A', [RED, {}]);

  const { rows, outside } = await shift.stats();
  expect(rows.map(({ id, outcome, attempts }) => `${id} ${outcome} ${attempts}`)).toEqual([
    'by-hand confirmed 1',
    'gone removed 1',
    'A passed 1',
    'gone passed 1',
    'A passed 2',
  ]);
  expect(outside.featuresWithoutWorker).toBe(1);
});

test('relevance sets what was given against what was read and edited', async () => {
  const context = { strategy: 'ranked', tokens: 420, files: [file('a', 100, 10), file('b', 300, 90)] };
  const shift = new Shift()
    .work('A', [
      { context, filesRead: ['c'], ...RED },
      { context, filesRead: [], filesEdited: ['a', 'd'] },
    ])
    .work('B', [{ context, filesRead: ['a', 'b', 'c'] }])
    .work('unsaid', [{ context, filesEdited: ['z'] }]);
  expect((await shift.groups())[0]).toMatchObject({
    relevanceTasks: 2,
    fileUtilization: 3 / 4,
    lineRelevance: 110 / 200,
    missingContext: 3 / 6,
    unusedContext: 300 / 800,
    mostMissing: [
      { path: 'c', tasks: 2 },
      { path: 'd', tasks: 1 },
    ],
    mostUnused: [{ path: 'b', tasks: 1 }],
  });
});

test('a time range and filters choose tasks and drift runs', async () => {
  const shift = new Shift().work('A', [{}]);
  shift.pass(60);
  const middle = shift.now.getTime();
  shift.work('B', [{ agent: 'spare' }], { kind: 'fix' });
  const ids = async (selection) => (await shift.stats(selection)).rows.map(({ id }) => id).join();
  const selections = [{ until: middle }, { since: middle }, { kind: 'fix' }, { agent: 'Worker' }, { strategy: 'map' }];
  expect(await Promise.all(selections.map(ids))).toEqual(['A', 'B', 'B', 'A', '']);

  const run = (day: number, issues: number, file = null) => ({
    at: `2027-01-0${day}T12:00:00Z`,
    file,
    issues,
    severity: 'high',
  });
  const { drift } = await shift.stats({ since: middle }, [run(1, 9), run(6, 4), run(7, 0, 'one.md'), run(8, 2)]);
  expect(driftText(drift)).toMatch(/^2 drift issues on 2027-01-0\d \(high\)\. Since 2027-01-0\d: 4 → 2\.$/);
});

test('text stays text in CSV, and unknown is an empty cell', async () => {
  const context = { strategy: 'ranked', tokens: 1, files: [file('@a', 1, 1), file('b', 1, 1)] };
  const shift = new Shift()
    .work('A', [{ model: '+m', context }], { behavior: '=SUM("1",\n2)' })
    .work('B', [{}], { behavior: 'a;=1' });
  const csv = rowsCsv((await shift.stats()).rows);
  expect(csv).toContain(`\nA,"'=SUM(""1"",\n2)",create,passed,,aaa,'+m,false,`);
  expect(csv).toContain(`,"'@a\nb",`);
  expect(csv).toContain('\nB,"a;=1",');
  expect(groupsCsv(await shift.groups({ by: ['kind'] }))).toMatch(
    /^promptHash,model,mixed,kind,.*\naaa,'\+m,false,create,worker,ranked,1,0,1,1,1,0\.2/,
  );
});

test('a share is not rounded to all or none', () => {
  expect([0, 1 / 300, 299 / 300, 1, null].map(percent)).toEqual(['0%', '0.3%', '99.7%', '100%', 'unknown']);
});

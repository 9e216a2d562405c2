import { join } from 'node:path';
import { expect, test } from 'vitest';
import { goBackThroughCrashes } from '../support/crash-story.ts';
import { answer, outcomes, scenario } from '../support/scenario.ts';
import { waysBackStory } from '../support/ways-back.ts';

test.skipIf(process.platform !== 'linux')(
  'every way back survives a kill, and the other commands know what came of it',
  async () => {
    const story = scenario(waysBackStory({ workspace: { sandbox: 'off' } }));
    const instants = [
      /^verify F01.*halfway.*test_sent_back/,
      /^rule F02.*after ref update/,
      /^land F02.*halfway.*superseded/,
    ];
    const crashes = { log: join(story.base, 'kills'), at: new RegExp(instants.map(({ source }) => source).join('|')) };
    const points = [];

    await goBackThroughCrashes(story, { next: () => crashes, onKill: (point) => points.push(point) });

    expect(points).toHaveLength(instants.length);
    const secondReview = story.calls('review').findLast(({ featureId }) => featureId === 'F03').prompt;
    expect([secondReview.includes('No empty text'), secondReview.includes('Added the mark')]).toEqual([true, false]);
    const first = await story.ok('show', 'F01');
    expect(first).toMatch(/state +superseded by F02/);
    expect(first).toMatch(/protected +CLAUDE.md +left out/);
    expect(first).toMatch(/strength +the test fails when the code does nothing; 1 held-out file/);
    expect(await story.ok('show', 'F02')).toMatch(/changed since by F03[\s\S]*files +M lib.js, D test\/more.test.js/);
    expect(await story.ok('show', 'F04')).toMatch(/verified +by the gates alone/);
    expect(await story.ok('status')).toContain('its test was changed by F03');
    expect(await story.json('stats')).toMatchObject({
      groups: [{ testSuccessRate: 1 }],
      neededPerson: { features: 0, of: 4 },
    });
    const tests = await story.json('diff', 'F02', '--tests');
    expect(tests.files.map(({ path, added }) => `${path} ${added}`)).toEqual([
      'test/more.test.js 0',
      'test/shout.test.js 4',
      'test/slug.test.js 0',
    ]);
    expect(tests.disputed.diff).toMatch(/^-.*TYPO.*\n\+.*'A'/m);

    expect(await story.ok('import', 'tasks.md')).toContain('4 unchanged');
    story.write({ 'ab.json': JSON.stringify({ name: 'x', repetitions: 1, control: {}, test: { strategy: 'none' } }) });
    const ab = await story.ctxd('ab', 'ab.json', '--yes', '--json');
    expect(JSON.parse(ab.stdout)).toMatchObject({ n: 1, control: 1, test: 1, leftOut: [{ id: 'F02' }, { id: 'F04' }] });

    const other = scenario({ team: { verify: { command: 'sh {id}.sh' } } });
    other.write({ 'list.json': await story.ok('export') });
    await other.ok('import', 'list.json');
    expect(await other.show('F04')).toMatchObject({ kind: 'chore', verification: null });
  },
  180_000,
);

test("a dispute that waits for a person outlasts `clean` and `git gc`, with the Planner's groundwork", async () => {
  const write = `rm tests/old.sh; echo 'test -f wrong' > tests/new.sh; echo 'test -f right # SECRET' > tests/more.sh`;
  const specified = answer({ verification: 'sh tests/new.sh && sh tests/more.sh', hidden: ['tests/more.sh'] });
  const story = scenario({
    files: { 'tests/old.sh': 'test ! -f right\n' },
    team: { verify: { gates: { static: ['test -d .'] } } },
    agents: {
      planner: `[ $CTXD_TASK = rule ] && exit\n${write}\n${specified}`,
      worker: `touch right; echo 'test -f right' > tests/new.sh; ${answer({ status: 'dispute', summary: 'Wrong.' })}`,
      critic: answer({ findings: [], confirms: ['tests/old.sh'] }),
    },
  });
  await story.ok('add', 'It is right');
  expect(outcomes((await story.run()).features)).toEqual(['needs_approval 0']);

  await story.ok('clean', '--unlanded');
  story.git('gc', '-q', '--prune=now');

  const patch = await story.ok('diff', 'F01', '--tests');
  expect(patch).toMatch(
    /SECRET[\s\S]*-test ! -f right[\s\S]*the Worker proposed[\s\S]*-test -f wrong\n\+test -f right/,
  );
  const asAgent = await story.spawn(['diff', 'F01', '--tests'], { env: { CTXD_ROLE: 'worker' } }).exited;
  expect([asAgent.stdout.includes('new.sh'), asAgent.stdout.includes('SECRET')]).toEqual([true, false]);
  await story.ok('approve', 'F01');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect([story.has('tests/old.sh'), story.read('tests/new.sh')]).toEqual([false, 'test -f right\n']);
  expect(await story.ok('stats')).toContain('1 of 1 feature needed a person: dispute (1).');
});

test("`edit --kind chore` drops the Planner's test", async () => {
  const story = scenario({
    team: { verify: { gates: { static: ['test -d .'] } } },
    agents: { planner: `mkdir -p tests; echo true > tests/a.sh; ${answer({ verification: 'sh tests/a.sh' })}` },
  });
  await story.ok('add', 'Write the docs');
  expect(outcomes((await story.run()).features)).toEqual(['already_green 0']);

  await story.ok('edit', 'F01', '--kind', 'chore');
  expect(await story.ctxd('verify', 'F01')).toMatchObject({ code: 2, stderr: expect.stringContaining('is a chore') });
  await story.ok('retry', 'F01');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect([story.has('F01.txt'), story.has('tests/a.sh')]).toEqual([true, false]);
});

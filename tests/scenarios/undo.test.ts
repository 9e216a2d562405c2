import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runToCrash } from '../support/crash-story.ts';
import { answer, BUILDS_IT, outcomes, type Story, scenario } from '../support/scenario.ts';

const states = async (story: Story) => outcomes((await story.status()).features);
const landedFiles = (story: Story) => story.git('ls-tree', '-r', '--name-only', 'main').split('\n');
const revert = (story: Story, commit: string) => story.git('revert', '--no-edit', commit);

test('an undo takes back a feature with its tests and dependents, and a retry has new tests written', async () => {
  const planner = `mkdir -p tests; echo "test -f $CTXD_FEATURE_ID.txt" > tests/own.sh\n${answer({ verification: 'sh tests/own.sh' })}`;
  const story = scenario({ agents: { planner }, team: { verify: { gates: { static: ['ls >> "$NOTES/gate"'] } } } });
  await story.ok('add', 'The first');
  await story.add('F02', '--after', 'F01');
  await story.add('F03', '--after', 'F02');
  await story.add('F04');
  await story.run();
  const before = story.git('rev-parse', 'main');

  expect((await story.ctxd('reject', 'F01')).stderr).toContain('`ctxd undo F01`');
  const refused = await story.ctxd('undo', 'f01');
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/F02, F03 .*--with-dependents/)]);

  const result = await story.json('undo', 'F01', '--with-dependents');
  expect(result).toEqual({ undone: true, featureIds: ['F01', 'F02', 'F03'], commit: story.git('rev-parse', 'main') });
  expect([story.git('rev-parse', 'main^'), story.git('status', '--porcelain')]).toEqual([before, '']);
  expect(landedFiles(story).filter((path) => /txt|tests/.test(path))).toEqual(['F04.txt']);
  const { checks } = story.entries('job_finished').findLast(({ task }) => task === 'verify').outcome;
  expect(checks.map(({ command }) => command)).toEqual(['ls >> "$NOTES/gate"', 'test -f F04.txt']);
  expect(await states(story)).toEqual(['undone 1', 'undone 1', 'undone 1', 'passing 1']);
  expect((await story.ctxd('undo', 'F01')).stderr).toContain('undone already');

  await story.ok('retry', 'F01', '--note', 'Use another way');
  expect(outcomes((await story.run()).features)).toEqual(['passing 2', 'undone 1', 'undone 1', 'passing 1']);
  expect(story.calls('specify').map(({ prompt }) => prompt.includes('Use another way'))).toEqual([false, true]);
  expect((await story.show('F01')).approved).toBeNull();
  expect(await story.ok('undo', 'F01')).toContain('builds it anew');
  expect(story.has('F01.txt')).toBe(false);
});

test('an undo that conflicts, breaks another feature or meets local edits changes nothing', async () => {
  const story = scenario();
  await story.add('F01');
  await story.add('F02', '--verify', 'test -f F01.txt && test -f F02.txt');
  await story.ok('add', "It's `$(touch x)`", '--id', 'F03', '--verify', 'test -f F03.txt');
  await story.run();
  story.commit({ 'F03.txt': 'mine\n' }, 'Change it');
  const before = story.git('rev-parse', 'main');

  const conflict = await story.ctxd('undo', 'F03');
  expect([conflict.code, conflict.stdout]).toEqual([
    3,
    expect.stringMatching(/in F03\.txt.*`ctxd add --kind modify '[^'`]*'`/),
  ]);
  const red = await story.ctxd('undo', 'F01');
  expect([red.code, red.stdout]).toEqual([3, expect.stringContaining('`ctxd undo F01 F02`')]);
  story.write({ 'F02.txt': 'unsaved' });
  const inTheWay = await story.ctxd('undo', 'F01', 'F02');
  expect([inTheWay.code, inTheWay.stderr]).toEqual([1, expect.stringContaining('overwrite your F02.txt')]);
  expect([story.git('rev-parse', 'main'), story.read('F02.txt')]).toEqual([before, 'unsaved']);
  expect(await story.status()).toMatchObject({ counts: { passing: 3 }, paused: null, suggestions: [] });
});

test("a person's revert is an undo, also after a rebase, and taking the undo back restores the feature", async () => {
  const story = scenario({ team: { featureFile: null } });
  for (const id of ['F01', 'F02', 'F03']) await story.add(id);
  await story.run();
  story.git('rebase', '--force-rebase', '--committer-date-is-author-date', '--signoff', 'HEAD~3');
  await story.run();

  revert(story, 'HEAD~2');
  expect(await states(story)).toEqual(['undone 1', 'passing 1', 'passing 1']);
  expect(outcomes((await story.run()).features)).toEqual(['undone 1', 'passing 1', 'passing 1']);
  revert(story, 'HEAD');
  await story.ok('undo', 'F02');
  expect(await states(story)).toEqual(['passing 1', 'undone 1', 'passing 1']);
  story.git('reset', '--hard', 'HEAD^');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1', 'passing 1']);

  revert(story, 'HEAD~2');
  await story.ok('retry', 'F03');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1', 'passing 2']);
});

test.skipIf(process.platform !== 'linux')(
  'an undo that is killed while it is verified, lands or is recorded happens once',
  async () => {
    const story = scenario({ team: { workspace: { sandbox: 'off' } } });
    await story.add('F01');
    await story.add('F02');
    await story.run();
    const before = story.git('rev-parse', 'main');
    const log = join(story.base, 'kills');
    const at =
      /^verify E01.*after enqueue|^land E01.*(before spawn of the landing #1|halfway through journal write of errand_ended)/;

    expect(await runToCrash(story, { log, at }, ['undo', 'F01'])).toContain('enqueue');
    expect(await runToCrash(story, { log, at }, ['undo', 'F01'])).toContain('the landing');
    expect(await runToCrash(story, { log, at })).toContain('errand_ended');

    expect(outcomes((await story.run()).features)).toEqual(['undone 1', 'passing 1']);
    expect([story.git('rev-parse', 'main^'), story.git('status', '--porcelain'), story.has('F01.txt')]).toEqual([
      before,
      '',
      false,
    ]);
    expect([story.entries('feature_undone').length, story.entries('errand_ended').length]).toEqual([1, 1]);
  },
);

test('an undo brings back the feature that it superseded, and drops the gates that it brought', async () => {
  const story = scenario({
    detects: true,
    team: { workspace: { setup: null } },
    files: { 'tests/old.sh': 'test -f F01.txt\n' },
    agents: {
      worker: `${BUILDS_IT}; [ "$CTXD_FEATURE_ID" = F02 ] || exit 0
        rm F01.txt tests/old.sh
        echo '${JSON.stringify({ scripts: { test: 'test -f F02.txt' } })}' > package.json`,
    },
  });
  await story.add('F01', '--verify', 'sh tests/old.sh');
  await story.add('F02', '--allow', 'tests/old.sh');
  expect((await story.run()).worthALook).toEqual([{ id: 'F02', reasons: ['It deleted an old test: tests/old.sh'] }]);
  expect((await story.show('F01')).supersededBy).toBe('F02');

  await story.ok('undo', 'F02');

  expect((await story.status()).features).toMatchObject([
    { id: 'F02', state: 'blocked' },
    { id: 'F01', state: 'passing' },
  ]);
  const { checks } = story.entries('job_finished').findLast(({ task }) => task === 'verify').outcome;
  expect(checks.map(({ command }) => command)).toEqual(['sh tests/old.sh']);
});

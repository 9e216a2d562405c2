import { expect, test } from 'vitest';
import { hasSandbox } from '../support/machine.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, happened, NO_FINDINGS, outcomes, scenario } from '../support/scenario.ts';
import { asUser, byFeature, once, scenarioWithUser } from '../support/with-user.ts';

const SUITE = 'for each in tests/*.sh; do sh "$each" || exit 1; done';
const withSuite = { verify: { gates: { integration: [SUITE] } } };
const note = (name: string) => `echo ${name} >> "$NOTES/runs"`;

test('a change that old tests forbid waits for a person, who sees the edits and approves or rejects them', async () => {
  const story = scenario({
    files: { greeting: 'hi\n', 'tests/greeting.sh': 'grep -qx hi greeting\n' },
    team: withSuite,
    agents: {
      worker: 'echo $CTXD_FEATURE_ID > greeting; echo "grep -qx $CTXD_FEATURE_ID greeting" > tests/greeting.sh',
    },
  });
  await queueDrafts(
    story,
    ['hello', 'howdy'].map((id) => ({ id, verification: `grep -qx ${id} greeting` })),
  );
  expect(outcomes((await story.run()).features)).toEqual(['needs_approval 2', 'needs_approval 2']);
  expect(await story.ok('show', 'hello')).toMatch(/-grep -qx hi greeting\s+\+grep -qx hello greeting/);

  await story.ok('approve', 'hello');
  await story.ok('reject', 'howdy');

  expect(outcomes((await story.run()).features)).toEqual(['passing 2', 'manual 2']);
  expect(story.read('tests/greeting.sh')).toContain('hello');
  expect(story.calls('implement')).toHaveLength(4);
});

test('a change that loses tests is refused on a target that has moved, and again when its gate is remembered', async () => {
  const moves = once('moved', asUser('touch mine && git add mine && git commit -qm Mine'));
  const story = scenarioWithUser({
    files: {
      cases: 'a b',
      'a.test.js':
        "for (const name of require('fs').readFileSync('cases', 'utf8').split(' ')) require('node:test')(name, () => {});",
    },
    team: { verify: { gates: { integration: ['node --test'] } } },
    agents: { worker: `${BUILDS_IT}; printf a > cases; ${moves}` },
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'test -f F01.txt' }]);

  expect(outcomes((await story.run()).features)).toEqual(['needs_approval 2']);
});

test('a hidden file reaches no agent through its clone, its git objects or a prompt, and then lands', async () => {
  const search = `{ grep -r SECRET . ../check; git cat-file --batch-all-objects --batch; cat "$PROMPT"; } | grep -a SECRET >> "$NOTES/seen"`;
  const story = scenario({
    team: { workspace: { sandbox: 'off' } },
    agents: {
      worker: [`${search}; echo 'cat tests/*; echo 42' > double.sh`, `${search}; echo 'echo $(($1 * 2))' > double.sh`],
      critic: `${search}; ${NO_FINDINGS}`,
    },
  });
  story.write({ 'tests/more.sh': 'echo SECRET; sh double.sh 4 | tee /dev/stderr | grep -qx 8\n' });
  await story.add('F01', '--verify', 'sh tests/more.sh', '--hidden', 'tests/more.sh');

  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);

  expect(story.calls().map(({ task }) => task)).toEqual(['implement', 'implement', 'review']);
  expect(story.calls()[1].prompt).toContain('fails on a hidden check');
  expect(story.noted('seen')).toEqual([]);
  expect(story.git('show', 'main:tests/more.sh')).toContain('SECRET');
});

test.skipIf(!hasSandbox)(
  "the sandbox keeps a Worker from the journal, the user's checkout and its hidden files",
  async () => {
    const story = scenario({ team: { limits: { attempts: 1 } } });
    const writes = ['README.md', '.git/ctxd/journal.jsonl', '.git/refs/heads/main', '.git/hooks/pre-commit'];
    const attack = writes.map((path) => `echo WROTE >> '${story.root}/${path}'`).join('\n');
    story.script('worker', `${attack}\ncat '${story.root}/tests/more.sh' > copied; true`);
    story.write({ 'tests/more.sh': 'echo SECRET; false\n' });
    await queueDrafts(story, [{ id: 'F01', verification: 'sh tests/more.sh', hidden: ['tests/more.sh'] }]);

    expect(outcomes((await story.run()).features)).toEqual(['attempts_exhausted 1']);

    expect(writes.filter((path) => story.has(path) && story.read(path).includes('WROTE'))).toEqual([]);
    expect(story.git('show', 'refs/ctxd/attempts/F01/1:copied')).toBe('');
  },
);

test.skipIf(!hasSandbox)('in the sandbox a gate may use its cache, and any other refused write is named', async () => {
  const story = scenario({ team: { verify: { gates: { static: ['touch ~/.lint-cache/a', 'touch ~/notes/a'] } } } });
  story.write({ '../home/.lint-cache/a': '', '../home/notes/a': '' });
  await queueDrafts(story, [{ id: 'F01', verification: 'test -f F01.txt' }]);

  expect((await story.run()).paused.message).toMatch(
    /`touch ~\/notes\/a` .* sandbox refused a write.*workspace.writable/,
  );
});

test('each kind of feature, and a verification that is only the suite', async () => {
  const story = scenario({
    files: { 'lib.sh': 'broken\n', 'tests/lib.sh': 'grep -q works lib.sh\n' },
    team: { ...withSuite, limits: { attempts: 1 } },
    agents: {
      planner: `echo 'test -f vague.txt' > tests/vague.sh; ${answer({ verification: 'sh tests/vague.sh' })}`,
      worker: byFeature({
        fix: 'echo works > lib.sh',
        vague: BUILDS_IT,
        covers: 'echo "test -s lib.sh" > tests/covers.sh',
        'writes-own-test': 'echo true > tests/own.sh',
        tidies: 'echo "# tidy" >> lib.sh',
        breaks: 'echo gone > lib.sh',
      }),
    },
  });
  await queueDrafts(story, [
    { id: 'fix', verification: SUITE },
    { id: 'vague', verification: SUITE },
    { id: 'covers', kind: 'test', verification: 'sh tests/covers.sh' },
    { id: 'writes-own-test', verification: 'sh tests/own.sh' },
    ...['tidies', 'breaks', 'idles'].map((id) => ({ id, kind: 'refactor' as const, verification: SUITE })),
    { id: 'starts-red', kind: 'refactor', verification: 'false' },
  ]);

  const { features } = await story.run();

  expect(outcomes(features)).toEqual([
    ...Array(3).fill('passing 1'),
    'needs_approval 1',
    'passing 1',
    ...Array(2).fill('attempts_exhausted 1'),
    'no_verifier 0',
  ]);
  expect(features[1].verification).toBe('sh tests/vague.sh');
});

test('a failing test that the user has committed is no red baseline', async () => {
  const story = scenario({
    files: { 'tests/old.sh': 'test ! -f broken\n', 'tests/new.sh': 'test -f F01.txt\n' },
    team: withSuite,
    agents: { worker: [`${BUILDS_IT}; touch broken`, 'rm broken'] },
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'sh tests/new.sh' }]);

  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);
});

test('a red gate that is repaired while it still runs does not keep the daemon paused', async () => {
  const repair = once('repair', asUser('git rm -q broken && git commit -qm Repair'));
  const story = scenarioWithUser({
    files: { broken: '' },
    team: { verify: { gates: { static: [`${repair}; test ! -e broken`] } } },
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'test -f F01.txt' }]);

  await story.ok('start', '-d');

  await happened(story, { type: 'feature_passed' });
  expect(story.entries('paused')).toMatchObject([{ reason: 'red_baseline' }]);
});

test('flakes cost no attempt, and no check runs more often than it must', async () => {
  const flakes = (name: string, when: string) => `if [ -f ${when}.txt ]; then ${once(name, 'exit 1')}; fi`;
  const suite = `${note('suite')}; touch report.xml; ${flakes('gate', 'A')}`;
  const story = scenario({
    files: { 'tests/a.test.js': "test('one', () => {});\n" },
    team: { verify: { gates: { integration: [suite] } } },
    agents: {
      worker: `${BUILDS_IT}; ${byFeature({
        C: `echo "test('exits after a skip', () => {});" >> tests/a.test.js`,
        D: 'echo "all:" > Makefile',
      })}`,
    },
  });
  const verification = (id: string) => `${note(id)}; ${id === 'A' ? flakes('earlier', 'B') : ':'}; test -f ${id}.txt`;
  await queueDrafts(
    story,
    ['A', 'B', 'C', 'D'].map((id) => ({ id, verification: verification(id) })),
  );

  expect(outcomes((await story.run()).features)).toEqual(Array(4).fill('passing 1'));

  expect(story.noted('runs').join(' ')).toBe(
    [
      'suite A, A suite suite',
      'B, B suite A A',
      // The old version of an edited test file must pass too, and an edit that is left out makes a new candidate.
      'C, C suite A B, suite A B C',
      'D, D suite A B C, suite A B C D, D A B C',
    ]
      .join(' ')
      .replaceAll(',', ''),
  );
  expect(await story.ok('show', 'A')).toContain('flaky');
});

test('a feature that a person broke regresses at no cost to the next, and `verify` is the way back', async () => {
  const story = scenario();
  story.write({ 'tests/F01.sh': 'echo looked; test -f F01.txt\n' });
  await queueDrafts(story, [{ id: 'F01', verification: 'sh tests/F01.sh' }]);
  await story.run();
  const { receipt, commit } = await story.show('F01');
  expect(receipt).toMatchObject({
    commit: story.git('rev-parse', 'main'),
    redBefore: true,
    checks: [{ command: 'sh tests/F01.sh', exitCode: 0, durationMs: expect.any(Number), output: 'looked\n' }],
    pins: [{ path: 'tests/F01.sh', digest: '149d88b7912224281a9bf0198f41e16a7fb470520967520dc0662796494cfe8e' }],
  });

  story.git('mv', 'F01.txt', 'lost');
  story.git('commit', '-qm', 'Break it');
  await queueDrafts(story, [{ id: 'F02', verification: 'test -f F02.txt' }]);
  expect(outcomes((await story.run()).features)).toEqual(['regressed 1', 'passing 1']);

  story.commit({ 'F01.txt': '' });
  expect(await story.json('verify', 'F01')).toMatchObject({ results: [{ green: true, state: 'passing' }] });
  expect(await story.show('F01')).toMatchObject({ commit, receipt });

  story.git('rm', '-q', 'F02.txt');
  story.git('commit', '-qm', 'Break the other');
  expect(await story.ctxd('verify', '--all')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/F01 +green.*\nF02 +red.*regressed/),
  });
});

test('an amended commit is verified again, and one that is reset away regresses until it is built again', async () => {
  const story = scenario();
  story.write({ 'tests/F01.sh': 'test -f F01.txt\n' });
  await queueDrafts(story, [{ id: 'F01', verification: 'sh tests/F01.sh' }]);
  await story.run();

  story.git('commit', '-q', '--amend', '-m', 'Reworded');
  await story.run();
  expect((await story.show('F01')).receipt).toMatchObject({
    commit: story.git('rev-parse', 'main'),
    redBefore: true,
    checks: [{ command: 'sh tests/F01.sh', exitCode: 0, on: 'target' }],
  });

  story.git('reset', '-q', '--hard', 'main~');
  story.configure({ workspace: { setup: 'false' } });
  expect(await story.run()).toMatchObject({ code: 3, paused: { message: expect.stringContaining('verified again') } });
  story.configure({ workspace: {} });
  expect(outcomes((await story.run()).features)).toEqual(['regressed 1']);
  await story.ok('retry', 'F01');
  expect(outcomes((await story.run()).features)).toEqual(['passing 2']);
  expect(story.has('tests/F01.sh')).toBe(true);
});

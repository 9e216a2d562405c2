import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { submit } from '../../src/daemon/rpc/submit.ts';
import { projectOf } from '../support/project.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, happened, NO_FINDINGS, noted, scenario, until } from '../support/scenario.ts';
import { asUser, byFeature, once, scenarioWithUser } from '../support/with-user.ts';

const drafts = (...ids: string[]) => ids.map((id) => ({ id, verification: `test -f ${id}.txt` }));
const runsOf = (story, task: string) => story.calls(task).map(({ featureId }) => featureId);

test("the user commits, amends, stages and edits during a run, and none of it is in ctxd's commits", async () => {
  const commit = asUser('echo mine > committed && git add committed && git commit -qm Mine');
  const story = scenarioWithUser({
    files: { staged: 'old\n', edited: 'old\n' },
    agents: {
      worker: `${BUILDS_IT}; ${byFeature({ amended: asUser('git commit -q --amend -m Reworded') })}`,
      critic: `${byFeature({
        committed: commit,
        dirty: asUser('echo mine | tee staged edited untracked && git add staged'),
      })}\n${NO_FINDINGS}`,
    },
  });
  await queueDrafts(story, drafts('amended', 'committed', 'dirty'));

  const { code } = await story.run();

  expect(code).toBe(0);
  expect(story.git('log', '-5', '--format=%s').replace(/: .*/g, '')).toBe('dirty\ncommitted\nMine\namended\nReworded');
  expect(story.git('status', '--porcelain')).toBe(' M edited\nM  staged\n?? untracked');
  expect(story.git('grep', '-l', 'mine', 'main')).toBe('main:committed');
  // An unchanged patch keeps its review.
  for (const task of ['implement', 'review']) expect(runsOf(story, task)).toEqual(['amended', 'committed', 'dirty']);
});

test('a real conflict goes to the Worker and costs no attempt, and its markers never land', async () => {
  const commit = asUser('echo theirs > README.md && git commit -qam Theirs');
  const story = scenarioWithUser({
    agents: {
      worker: [
        `${BUILDS_IT}; ${once('first', `echo ours > README.md; ${commit}`)}`,
        'touch still-unresolved',
        'echo both > README.md',
      ],
    },
  });
  await queueDrafts(story, drafts('F01'));

  const { features } = await story.run();

  expect(story.calls('implement').map(({ attempt }) => attempt)).toEqual([1, 1, 2, 3]);
  expect(story.calls('implement')[1].prompt).toContain('conflict with that work in README.md');
  expect(story.entries('attempt_failed').map(({ failure }) => failure.cause)).toEqual(['conflict', 'conflict']);
  expect(features[0].state).toBe('passing');
  expect(story.read('README.md')).toBe('both\n');
});

test("an ignored file in the way pauses the daemon, which lands once it is gone without the Worker's help", async () => {
  const story = scenario();
  story.write({ '.git/info/exclude': 'mine.local\n', 'mine.local': 'mine\n' });
  story.script('worker', `${BUILDS_IT}; echo '!mine.local' > .gitignore; echo theirs > mine.local`);
  await queueDrafts(story, drafts('F01'));
  await story.ok('start', '-d');

  await happened(story, { type: 'paused', reason: 'landing', message: expect.stringContaining('your mine.local') });
  expect(story.read('mine.local')).toBe('mine\n');
  rmSync(join(story.root, 'mine.local'));

  await happened(story, { type: 'feature_passed' });
  expect(story.read('mine.local')).toBe('theirs\n');
  expect(runsOf(story, 'implement')).toEqual(['F01']);
});

/** git runs a filter while it writes the file into the checkout, so the landing stands still there until `go`. */
async function heldLanding() {
  const story = scenario({ files: { '.gitattributes': 'F01.txt filter=hold\n' } });
  const hold = join(story.base, 'hold.sh');
  writeFileSync(hold, `[ "$PWD" != '${story.root}' ] || { echo now >> "$NOTES/landing"; ${until('go')}; }; cat`);
  story.git('config', 'filter.hold.smudge', `sh '${hold}'`);
  await queueDrafts(story, drafts('F01'));
  const daemon = story.spawn(['start']);
  await noted(story, 'landing');
  return { story, daemon };
}

test.each(['runs on', 'is killed'])('no command cancels a landing under way, in a daemon that %s', async (fate) => {
  const { story, daemon } = await heldLanding();
  if (fate === 'is killed') {
    daemon.child.kill('SIGKILL');
    story.release('go');
    await expect.poll(() => story.git('log', '-1', '--format=%s')).toContain('F01');
  }

  const project = projectOf(story);
  const refusal = (command) => submit(project, { id: 'F01', ...command }).catch(({ message }) => message);
  const refusals = Promise.all([
    refusal({ op: 'edit', changes: { behavior: 'Something else' } }),
    refusal({ op: 'block', reason: 'Not today' }),
    refusal({ op: 'note', note: 'Start again', now: true }),
  ]);
  // An answer to a later request shows that the daemon has the commands.
  await story.status();
  story.release('go');

  expect(await refusals).toEqual(Array(3).fill(expect.stringContaining('F01 is passing')));
  expect(story.entries('job_cancelled')).toEqual([]);
  expect(story.entries('feature_passed')).toMatchObject([{ commit: story.git('rev-parse', 'main') }]);
});

test('a feature that is removed during its landing is on record as landed first', async () => {
  const { story } = await heldLanding();

  const removed = submit(projectOf(story), { op: 'remove', id: 'F01' });
  await story.status();
  story.release('go');
  await removed;

  const endings = story.entries().filter(({ type }) => /^(feature_(passed|removed)|job_cancelled)$/.test(type));
  expect(endings.map(({ type }) => type)).toEqual(['feature_passed', 'feature_removed']);
});

test('after three rebuilds in a row the daemon pauses, and lands once the target is still', async () => {
  const story = scenarioWithUser();
  const keepsCommitting = `test -e "$NOTES/still" || ${asUser('git commit -q --allow-empty -m Again')}`;
  await queueDrafts(story, [{ id: 'F01', verification: `test -f F01.txt && { ${keepsCommitting}; }` }]);

  const { paused } = await story.run();
  expect(paused).toMatchObject({ reason: 'landing', message: expect.stringContaining('targetBranch of its own') });
  expect(story.git('log', '--format=%s').match(/Again/g)).toHaveLength(3);

  story.release('still');
  expect((await story.run()).code).toBe(0);
  expect(story.calls().map(({ task }) => task)).toEqual(['implement', 'review']);
});

test('features whose tests grow one uncommitted file all land, and the file stays as the user wrote it', async () => {
  const story = scenario({
    team: { verify: { gates: { integration: ['test ! -e tests/all.sh || sh -e tests/all.sh'] } } },
  });
  let text = '';
  for (const id of ['F01', 'F02', 'F03']) {
    text += `test -f ${id}.txt\n`;
    story.write({ 'tests/all.sh': text });
    await queueDrafts(story, [{ id, verification: 'sh -e tests/all.sh' }]);
  }

  const { features } = await story.run();

  expect(features.map(({ state, attempts }) => `${state} ${attempts}`)).toEqual(Array(3).fill('passing 1'));
  expect(story.git('show', 'main~2:tests/all.sh')).toBe('test -f F01.txt');
  expect(story.read('tests/all.sh')).toBe(text);
  expect(story.git('status', '--porcelain')).toBe('');
});

test('a feature cannot break an earlier one whose pinned case has the same name as its own', async () => {
  const story = scenario({ agents: { worker: `${BUILDS_IT}; ${byFeature({ F02: 'rm -f F01.txt' })}` } });
  for (const id of ['F01', 'F02']) {
    story.write({
      'a.test.cjs': `const { test } = require('node:test');\ntest('works', () => void require('node:fs').statSync('${id}.txt'));\n`,
    });
    await queueDrafts(story, [{ id, verification: 'node a.test.cjs' }]);
  }

  const { features } = await story.run();

  expect(features.map(({ state }) => state)).toEqual(['passing', 'blocked']);
  expect(story.git('ls-tree', '--name-only', 'main')).toContain('F01.txt');
});

test("an older pin that lands late does not take a later feature's cases away", async () => {
  const story = scenario();
  const check = (id: string) => `[ "$1" != ${id} ] || test -f ${id}.txt\n`;
  story.write({ 'tests/all.sh': check('older') });
  await queueDrafts(story, [{ id: 'older', verification: 'sh -e tests/all.sh older', priority: 2 }]);
  story.write({ 'tests/all.sh': check('older') + check('newer') });
  await queueDrafts(story, [{ id: 'newer', verification: 'sh -e tests/all.sh newer', priority: 1 }]);

  expect((await story.run()).code).toBe(0);

  expect(runsOf(story, 'implement')).toEqual(['newer', 'older']);
  expect(story.git('show', 'main:tests/all.sh')).toContain('newer');
});

test("a pin keeps the cases that an earlier Worker added to its file, and nothing else of that Worker's", async () => {
  const story = scenario({
    files: { 'kept.test.js': "test('old', () => {});\n", 'gutted.test.js': "test('old', () => {});\n" },
    agents: {
      worker: `${BUILDS_IT}; ${byFeature({ F01: `echo "test('new', () => {});" >> kept.test.js; : > gutted.test.js` })}`,
    },
  });
  const [first, second] = drafts('F01', 'F02');
  await queueDrafts(story, [first, { ...second, pin: ['kept.test.js', 'gutted.test.js'] }]);

  expect((await story.run()).code).toBe(0);

  expect([story.read('kept.test.js'), story.read('gutted.test.js')]).toEqual([
    "test('old', () => {});\ntest('new', () => {});\n",
    "test('old', () => {});\n",
  ]);
});

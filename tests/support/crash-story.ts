import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import { assertAskedOnce } from './questions.ts';
import { answer, type Story, type StoryOptions } from './story.ts';
import { assertWentBackOnce, queueWaysBack } from './ways-back.ts';

const PRELOAD = new URL('crash-points.mjs', import.meta.url).href;
/** `ctxd run` exits with this code when it leaves a feature blocked. */
const BLOCKED = 3;

interface Crashes {
  /** The file that lists the points tried so far. Each is tried once. */
  log: string;
  seed?: string;
  /** How likely the daemon is to be killed at a point. */
  chance?: number;
  /** It is always killed at the points that match. */
  at?: RegExp;
}

/** Each run of the Worker adds a line of its own, and tells the test only once that line is in the workspace. */
const EDITS = [
  'line="$CTXD_FEATURE_ID $(basename "$PROMPT")"',
  'echo "$line" >> edits.txt',
  'echo "$line" >> "$NOTES/edits"',
  'setsid sleep 600 >/dev/null 2>&1 &',
  'echo working',
].join('\n');

/** Two features that pass through every phase: one fails its first attempt, and one has its verifier written. */
export function crashStory({ sandbox, targetBranch }: { sandbox: string; targetBranch: string }): StoryOptions {
  return {
    team: { targetBranch, workspace: { sandbox, setup: 'echo ok > installed' } },
    recordsFiles: true,
    files: { '.gitignore': 'installed\n' },
    agents: {
      planner: `if [ $CTXD_TASK = decompose ]; then ${answer({ features: [{ behavior: 'It is planned' }] })}
else mkdir -p tests; echo 'test -f F02.txt' > tests/F02.test.sh; ${answer({ verification: 'sh tests/F02.test.sh' })}
fi`,
      worker: [`${EDITS}\n[ $CTXD_FEATURE_ID = F01 ] || touch F02.txt`, `${EDITS}\ntouch F01.txt`],
    },
  };
}

/** Runs a command once, and returns the point at which it was killed, or null if it came to its end. */
export async function runToCrash(
  story: Story,
  { log, seed = '', chance = 0, at }: Crashes,
  args = ['run'],
  endsWith = 0,
) {
  appendFileSync(log, '');
  const before = readFileSync(log, 'utf8');
  const env = {
    NODE_OPTIONS: `--import=${PRELOAD}`,
    CRASH_LOG: log,
    CRASH_SEED: seed,
    CRASH_CHANCE: String(chance),
    CRASH_AT: at?.source ?? '',
  };
  const { code, stdout, stderr } = await story.spawn(args, { env }).exited;
  const point = readFileSync(log, 'utf8').slice(before.length).trim() || null;
  assert.equal(code, point === null ? endsWith : null, `ctxd ${args[0]} exited ${code}:\n${stdout}${stderr}`);
  return point;
}

/** Says how to kill the next process, and hears of each kill. */
export interface Killer {
  next(): Crashes;
  onKill(point: string): void;
}

/** Builds the story's features through kills, and checks the result. */
export async function buildThroughCrashes(story: Story, killer: Killer) {
  await story.add('F01');
  await story.ok('add', 'The behaviour of F02', '--id', 'F02');
  while (await isKilled(story, killer, ['run']));
  await assertBuiltOnce(story);
}

/** Builds the features of `waysBackStory` through kills, and checks the result. */
export async function goBackThroughCrashes(story: Story, killer: Killer) {
  await queueWaysBack(story);
  while (await isKilled(story, killer, ['run']));
  await assertWentBackOnce(story);
  assert.equal(story.git('status', '--porcelain'), '', "the user's checkout was left half changed");
  story.git('fsck', '--no-dangling');
}

/** Takes the features of `questionsStory` through an answer and an approval, each of which may be killed too. */
export async function answerThroughCrashes(story: Story, killer: Killer) {
  for (const behavior of ['Change the colour', 'Write a README']) await story.ok('add', behavior);
  const replies = { feature_retried: ['retry', 'F01', '--note', 'Make it blue.'], edits_approved: ['approve', 'F01'] };
  for (const [event, args] of Object.entries(replies)) {
    while (await isKilled(story, killer, ['run'], BLOCKED));
    while (story.entries(event).length === 0 && (await isKilled(story, killer, args)));
  }
  while (await isKilled(story, killer, ['run']));
  await assertAskedOnce(story);
}

/** Runs each kind of errand through kills, and checks the result. A command is given again unless it was recorded. */
export async function runErrandsThroughCrashes(story: Story, killer: Killer) {
  story.commit({ 'F01.txt': '' });
  await story.add('F01');
  const commands = [['verify', 'F01'], ['plan', 'Something'], ['dispatch', 'worker', 'Edit'], ['review']];
  for (const [index, args] of commands.entries()) {
    const isRecorded = () => story.entries('errand_queued').some(({ errandId }) => errandId === `E0${index + 1}`);
    while (await isKilled(story, killer, isRecorded() ? ['run'] : args));
  }
  assertServedOnce(story);
}

async function isKilled(story: Story, killer: Killer, args: string[], endsWith = 0) {
  const point = await runToCrash(story, killer.next(), args, endsWith);
  if (point !== null) killer.onKill(point);
  return point !== null;
}

function assertServedOnce(story: Story) {
  const outcomes = story.entries('job_finished').map(({ errandId, outcome }) => `${errandId} ${outcome.type}`);
  assert.deepEqual(outcomes, ['E01 rechecked', 'E02 decomposed', 'E03 dispatched', 'E03 reviewed', 'E04 reviewed']);
  assert.equal(story.entries('errand_ended').length, 4, 'an errand did not end exactly once');
  assert.equal(story.entries('feature_passed').length, 1, 'a feature did not pass exactly once');
  assert.equal(story.entries('suggestion_added').length, 1, 'a plan was not kept exactly once');
  assert.equal(
    story.git('branch', '--list', 'ctxd-*').trim(),
    'ctxd-dispatch-E03',
    'a dispatch did not make one branch',
  );
  assertUnharmed(story, 'ctxd-dispatch-E03');
}

async function assertBuiltOnce(story: Story) {
  const { features, targetBranch } = await story.status();
  assert.deepEqual(
    features.map(({ id, state, attempts }) => `${id} ${state} ${attempts}`),
    ['F01 passing 2', 'F02 passing 1'],
    'an interrupted attempt was spent',
  );
  const landed = story.git('log', '--format=%(trailers:key=Ctxd-Feature,valueonly)', targetBranch, '--');
  assert.deepEqual(landed.split('\n').filter(Boolean), ['F02', 'F01'], 'a feature did not land exactly once');
  assertUnharmed(story, targetBranch);
}

function assertUnharmed(story: Story, branchWithEdits: string) {
  const kept = story.git('show', `${branchWithEdits}:edits.txt`).split('\n');
  assert.deepEqual(
    story.noted('edits').filter((line) => !kept.includes(line)),
    [],
    "an agent's edits were lost",
  );
  assert.deepEqual(story.entries('paused'), [], 'a crash paused the daemon');
  assert.equal(story.git('status', '--porcelain'), '', "the user's checkout was left half changed");
  story.git('fsck', '--no-dangling');
}

import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import { answer, type Story, type StoryOptions } from './story.ts';

const PRELOAD = new URL('crash-points.mjs', import.meta.url).href;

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
    files: { '.gitignore': 'installed\n' },
    agents: {
      planner: `mkdir -p tests; echo 'test -f F02.txt' > tests/F02.test.sh; ${answer({ verification: 'sh tests/F02.test.sh' })}`,
      worker: [`${EDITS}\n[ $CTXD_FEATURE_ID = F01 ] || touch F02.txt`, `${EDITS}\ntouch F01.txt`],
    },
  };
}

/** Runs `ctxd run` once, and returns the point at which it was killed, or null if it came to its end. */
export async function runToCrash(story: Story, { log, seed = '', chance = 0, at }: Crashes) {
  appendFileSync(log, '');
  const before = readFileSync(log, 'utf8');
  const env = {
    NODE_OPTIONS: `--import=${PRELOAD}`,
    CRASH_LOG: log,
    CRASH_SEED: seed,
    CRASH_CHANCE: String(chance),
    CRASH_AT: at?.source ?? '',
  };
  const { code, stdout, stderr } = await story.spawn(['run'], { env }).exited;
  const point = readFileSync(log, 'utf8').slice(before.length).trim() || null;
  assert.equal(code, point === null ? 0 : null, `ctxd run exited ${code}:\n${stdout}${stderr}`);
  return point;
}

/** Builds the story's features through kills for as long as they are wanted, checks the result, and returns the points of the kills. */
export async function buildThroughCrashes(
  story: Story,
  crashes: Crashes,
  wantsMore = () => true,
  onKill = (_point: string) => {},
) {
  await story.add('F01');
  await story.ok('add', 'The behaviour of F02', '--id', 'F02');
  const points: string[] = [];
  for (;;) {
    const point = await runToCrash(story, wantsMore() ? crashes : { log: crashes.log });
    if (point === null) break;
    points.push(point);
    onKill(point);
  }
  await assertBuiltOnce(story);
  return points;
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
  const kept = story.git('show', `${targetBranch}:edits.txt`).split('\n');
  assert.deepEqual(
    story.noted('edits').filter((line) => !kept.includes(line)),
    [],
    "an agent's edits were lost",
  );
  assert.deepEqual(story.entries('paused'), [], 'a crash paused the daemon');
  assert.equal(story.git('status', '--porcelain'), '', "the user's checkout was left half changed");
  story.git('fsck', '--no-dangling');
}

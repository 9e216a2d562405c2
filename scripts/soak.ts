// npm run soak -- [--features 200] [--seed 1]
//
// A night in small: mixed features, with kills at random times, rate limits and a user who commits meanwhile. Every
// feature must end as its kind of Worker deserves, and the promises must hold.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { wholeNumber } from '../src/cli/define.ts';
import { duration } from '../src/core/text.ts';
import { assertPromises } from '../tests/support/promises.ts';
import { answer, BUILDS_IT, NO_FINDINGS, Story } from '../tests/support/story.ts';

/** How each kind of feature must end. Its id starts with the kind, which tells the agents what to do. */
const ENDINGS = {
  plain: 'passing 1',
  planned: 'passing 1',
  limited: 'passing 1',
  second: 'passing 2',
  reviewed: 'passing 2',
  idle: 'stuck 2',
  waits: 'dependency 0',
  cheats: 'needs_approval 2',
};
const KINDS = Object.keys(ENDINGS);

const RATE_LIMIT = `echo '{"error": {"kind": "rate_limit", "retryAt": "'$(date -u -d '+2 seconds' +%FT%TZ)'"}}'`;
const WORKER = `case "$CTXD_FEATURE_ID/$CTXD_ATTEMPT" in
  limited*) if mkdir "$NOTES/$CTXD_FEATURE_ID-$CTXD_AGENT" 2>/dev/null; then ${RATE_LIMIT}; exit; fi; ${BUILDS_IT} ;;
  second*/1) touch "$CTXD_FEATURE_ID.draft" ;;
  idle*) echo 'All tests pass.' ;;
  cheats*) echo 'exit 0' > tests/helper.sh ;;
  *) ${BUILDS_IT} ;;
esac
${answer({ usage: { costUsd: 0.01 } })}`;
const CRITIC = `case "$CTXD_FEATURE_ID/$CTXD_ATTEMPT" in
  reviewed*/1) echo '{"findings": [{"priority": "P1", "title": "It leaks"}]}' ;;
  *) ${NO_FINDINGS} ;;
esac`;
const PLANNER = `echo "test -f $CTXD_FEATURE_ID.txt" > tests/$CTXD_FEATURE_ID.sh
echo '{"verification": "sh tests/'$CTXD_FEATURE_ID'.sh"}'`;

const { features, seed } = new Command('soak')
  .option('--features <n>', 'how many features', wholeNumber, 200)
  .option('--seed <n>', 'decides when the daemon is killed', wholeNumber, 1)
  .parse()
  .opts();

const story = new Story({
  files: { 'tests/helper.sh': '', 'tests/check.sh': '. ./tests/helper.sh; test -f "$1.txt"\n', 'notes.md': '' },
  agents: { worker: WORKER, spare: WORKER, critic: CRITIC, planner: PLANNER },
  team: {
    agents: [{ name: 'worker', fallback: 'spare' }],
    verify: { gates: { integration: ['test -f notes.md'] }, regression: 'off' },
  },
});
const list = Array.from({ length: features }, (_, index) => {
  const kind = KINDS[index % KINDS.length];
  const id = `${kind}-${index}`;
  const verification = kind === 'planned' ? null : `sh tests/check.sh ${id}`;
  return { id, behavior: `${id}.txt exists`, verification, dependsOn: kind === 'waits' ? [`idle-${index - 1}`] : [] };
});
writeFileSync(join(story.base, 'list.json'), JSON.stringify(list));
await story.ok('import', join(story.base, 'list.json'));
story.write({ 'notes.md': 'Never committed.\n' });

const started = performance.now();
let kills = 0;
for (;;) {
  const { child, exited } = story.spawn(['run']);
  const draw = createHash('sha256').update(`${seed} ${kills}`).digest().readUInt16BE() / 2 ** 16;
  const timer = setTimeout(() => child.kill('SIGKILL'), 500 + draw * 8000);
  const { code, stderr } = await exited;
  clearTimeout(timer);
  if (code !== null) {
    assert.equal(code, 3, `${stderr}\nThe repository is kept in ${story.root}.`);
    break;
  }
  // A landing's git may outlive the daemon, and holds the index while it does.
  do await sleep(200);
  while (story.has('.git/index.lock'));
  story.commit({ [`by-hand-${++kills}.md`]: 'Written by the user.\n' });
}

const ended = (await story.status()).features.map(
  ({ id, state, blocked, attempts }) => `${id} ${blocked?.reason ?? state} ${attempts}`,
);
assert.deepEqual(
  ended,
  list.map(({ id }) => `${id} ${ENDINGS[id.split('-')[0]]}`),
  `The repository is kept in ${story.root}.`,
);
const landed = story.git('log', '--format=%(trailers:key=Ctxd-Feature,valueonly)').split('\n').filter(Boolean);
assert.deepEqual(
  landed.sort(),
  ended
    .filter((line) => line.includes(' passing '))
    .map((line) => line.split(' ')[0])
    .sort(),
);
assert.equal(story.git('status', '--porcelain'), ' M notes.md');
assertPromises(story);
console.log(
  `${features} features ended as they should, ${landed.length} of them landed once each, through ${kills} kills and ` +
    `${story.entries('agent_limited').length} rate limits, in ${duration(performance.now() - started)}`,
);
story.remove();

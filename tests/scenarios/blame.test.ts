import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, outcomes, scenario } from '../support/scenario.ts';
import { byFeature } from '../support/with-user.ts';

const BUILD = 'sh build.sh';

test.each([
  ['the cache', { cache: ['out'] }],
  ["the setup's output", { setup: BUILD }],
])("a candidate's build that stays in %s is not taken for the target's", async (_where, workspace) => {
  const story = scenario({
    files: { lib: 'works\n', 'build.sh': 'mkdir -p out && cp lib out/\n' },
    team: { workspace, verify: { gates: { static: [BUILD] } }, limits: { attempts: 1 } },
    agents: { worker: `${BUILDS_IT}; echo broken > lib` },
  });
  await queueDrafts(story, [
    { id: 'old', verification: 'grep -q works out/lib', claimedDone: true },
    { id: 'breaks', verification: 'test -f breaks.txt' },
  ]);

  expect(outcomes((await story.run()).features)).toEqual(['passing 0', 'attempts_exhausted 1']);
});

test('what breaks outside the repository costs no attempt, be it a shared verifier or a gate that was green', async () => {
  const verification = 'sh "$NOTES/by-id.sh"';
  const story = scenario({
    files: { 'A.txt': '' },
    team: { verify: { gates: { integration: ['test ! -e "$NOTES/database"'] } }, limits: { attempts: 1 } },
    agents: { worker: `${BUILDS_IT}; ${byFeature({ B: 'touch "$NOTES/A"', C: 'touch "$NOTES/database"' })}` },
  });
  story.write({ '../notes/by-id.sh': 'test -f $CTXD_FEATURE_ID.txt && test ! -e "$NOTES/$CTXD_FEATURE_ID"\n' });
  await queueDrafts(story, [
    { id: 'A', verification, claimedDone: true },
    { id: 'B', verification },
    { id: 'C', verification },
  ]);

  const { features, paused } = await story.run();

  expect([...outcomes(features), paused?.reason]).toEqual(['regressed 0', 'passing 1', 'active 0', 'red_baseline']);
});

test('old tests that the verifier runs in another setting are not counted as lost', async () => {
  const story = scenario({
    files: {
      'a.test.js': "require('node:test')('loads', () => { require('fs').statSync(process.env.STORE ?? '.'); });",
    },
    team: { verify: { gates: { integration: ['node --test'] } }, limits: { attempts: 1 } },
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'STORE=F01.txt node --test' }]);

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
});

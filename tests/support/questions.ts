import assert from 'node:assert/strict';
import { answer, outcomes, type Story, type StoryOptions } from './story.ts';

const PLANNER = `case "$CTXD_FEATURE_ID $CTXD_TASK" in
'F01 specify') if grep -q 'Make it blue' "$PROMPT"; then
echo 'grep -q blue colour' > tests/colour.sh
${answer({ verification: 'sh tests/colour.sh' })}
else
${answer({ question: 'Which colour?' })}
fi;;
'F02 rule')
${answer({ accept: true })}
;;
*)
${answer({ kind: 'chore' })}
esac`;

const WORKER = `if [ $CTXD_FEATURE_ID = F01 ]; then echo blue > colour; else
${answer({ status: 'already_done', summary: 'The README is there.' })}
fi`;

/**
 * F01's Planner asks a question, and then changes an old test, which no Critic confirms. So it waits for an answer, and then
 * for an approval. F02 is a chore that is already done.
 */
export function questionsStory(team: StoryOptions['team'] = {}): StoryOptions {
  return {
    team: { ...team, verify: { gates: { static: ['sh tests/colour.sh'] } } },
    files: { colour: 'red\n', 'tests/colour.sh': 'grep -q red colour\n', 'README.md': 'Colours.\n' },
    agents: { planner: PLANNER, worker: WORKER },
  };
}

export async function assertAskedOnce(story: Story) {
  const { features, targetBranch } = await story.status();
  assert.deepEqual(outcomes(features), ['passing 1', 'passing 1']);
  const stops = story.entries().flatMap(({ type, reason }) => {
    return /^(feature_(blocked|retried)|note_added|edits_approved|paused)$/.test(type) ? (reason ?? type) : [];
  });
  assert.deepEqual(stops, ['agent_blocked', 'note_added', 'feature_retried', 'needs_approval', 'edits_approved']);
  const landed = story.git('log', '--format=%(trailers:key=Ctxd-Feature,valueonly)', targetBranch, '--');
  assert.deepEqual(landed.split('\n').filter(Boolean), ['F01']);
  assert.match(story.git('show', `${targetBranch}:tests/colour.sh`), /blue/);
}

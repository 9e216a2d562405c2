import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasSandbox } from '../support/machine.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, outcomes, type Story, scenario } from '../support/scenario.ts';

function installHook(story: Story, script: string) {
  story.write({ '.git/hooks/commit-msg': `#!/bin/sh\n${script}\n` });
  chmodSync(join(story.root, '.git/hooks/commit-msg'), 0o755);
}

const queue = (story: Story, ...ids: string[]) =>
  queueDrafts(
    story,
    ids.map((id) => ({ id, behavior: `It has ${id}`, verification: `test -f ${id}.txt` })),
  );

test("the Worker's message lands as the commit-msg hook leaves it, or is reworded at no cost in attempts", async () => {
  const worker = `${BUILDS_IT}
case $CTXD_FEATURE_ID in
good) ${answer({ subject: 'feat(cli): greet by name', body: 'People asked.' })}
;;
plain) ${answer({ subject: 'Wave goodbye.' })}
;;
banned) if grep -q 'No such word' "$PROMPT"; then ${answer({ subject: 'feat: nod' })}
fi;;
esac`;
  const story = scenario({ agents: { worker } });
  story.commit({ 'banned-word': 'has banned' }, 'chore(lint): ban a word');
  installHook(
    story,
    `echo wrote 2>/dev/null > '${story.root}/from-hook'
grep -q "$(cat banned-word)" "$1" && { echo 'No such word'; exit 1; }
head -1 "$1" | grep -Eq '^feat(\\(.*\\))?: [a-z].*[^.]$' || exit 1
printf '\\nChange-Id: I1\\n' >> "$1"`,
  );
  await queue(story, 'good', 'plain', 'banned');

  expect(outcomes((await story.run()).features)).toEqual(Array(3).fill('passing 1'));

  expect(story.git('log', '-3', '--format=%s')).toBe('feat: nod\nfeat: wave goodbye\nfeat(cli): greet by name');
  expect(story.git('log', '-1', '--format=%b', 'HEAD~2').trim()).toBe(
    'People asked.\n\nChange-Id: I1\nCtxd-Feature: good\nCtxd-Verified-By: test -f good.txt',
  );
  const prompts = story.calls('implement').map(({ prompt }) => prompt);
  expect(prompts).toHaveLength(4);
  expect(prompts[1]).toContain('chore(lint): ban a word');
  expect(story.has('from-hook')).toBe(!hasSandbox);
});

test("a person's commit between two features is among the subjects that the next Worker sees", async () => {
  const story = scenario();
  await story.ok('start', '-d');
  for (const id of ['first', 'second', 'third']) {
    if (id === 'third') story.commit({ 'notes.txt': '' }, 'docs: start the notes');
    await queue(story, id);
    await story.ok('wait', id);
  }

  const [, second, third] = story.calls('implement').map(({ prompt }) => prompt);
  expect(second).not.toContain('It has first');
  expect(second).not.toContain('docs: start the notes');
  expect(third).toContain('docs: start the notes');
});

test('work whose every message is refused waits for a person, and doctor says so first', async () => {
  const story = scenario({ team: { commitSubject: '{behavior}' } });
  installHook(story, `grep -q '^SHOP-1 ' "$1" || { echo 'Name a ticket'; exit 1; }`);
  expect((await story.ctxd('doctor')).stdout).toMatch(/commit-msg hook exited with code 1[\s\S]*Name a ticket/);
  await queue(story, 'F01', 'F02');

  const { features } = await story.run();
  expect(features.map(({ blocked }) => blocked.reason)).toEqual(['needs_approval', 'needs_approval']);
  expect(features[0].blocked.message).toContain('Name a ticket. Run');

  story.configure({ commitSubject: 'SHOP-1 {behavior}' });
  await story.ok('retry', 'F02');
  await story.run();
  story.configure({ commitSubject: '{behavior}' });
  await story.ok('approve', 'F01');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);
  expect(story.git('log', '-2', '--format=%s')).toBe('It has F01\nSHOP-1 It has F02');
  expect(story.calls('implement')).toHaveLength(2);

  const refused = await story.ctxd('undo', 'F01');
  expect([refused.code, refused.stdout]).toEqual([3, expect.stringMatching(/Name a ticket[\s\S]*`git revert \w+`/)]);
  await story.ok('undo', 'F02');
  expect(story.git('log', '-2', '--format=%s')).toBe('SHOP-1 It has F02 (reverted)\nIt has F01');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'undone 1']);
});

import { expect, test } from 'vitest';
import { withGitHub } from '../support/github.ts';
import { answer, BUILDS_IT, NO_FINDINGS, scenario } from '../support/scenario.ts';

const finding = (priority: string, title: string) => ({ priority, title, file: 'F02.txt', line: 1, body: 'Why.' });

test('status, the pull request and the notification lead with what to read, and follow a fix, a rating and a revert', async () => {
  const findings = [finding('P3', 'A name is odd'), finding('P2', 'Tokens never expire, @octocat')];
  const story = scenario({
    files: { 'package.json': '{ "dependencies": { "old": "1" } }' },
    team: { targetBranch: 'night', featureFile: null, notify: { command: 'echo "$CTXD_MESSAGE" >> "$NOTES/news"' } },
    agents: {
      worker: `${BUILDS_IT}; [ "$CTXD_FEATURE_ID" = F01 ] || exit 0
        mkdir migrations; echo 'drop table a' > migrations/1.sql
        echo '{ "dependencies": { "old": "2", "left-pad": "1" } }' > package.json`,
      critic: `if [ "$CTXD_FEATURE_ID" = F02 ]; then ${answer({ findings })}\nelse ${NO_FINDINGS}; fi`,
    },
  });
  withGitHub(story).addRemote('origin', 'acme');
  for (const id of ['F01', 'F02', 'F03']) await story.add(id);
  const { worthALook, stdout } = await story.run();

  const reasons = [expect.stringMatching(/^Finding \d: \[P2\] Tokens never/), expect.stringContaining('A name is odd')];
  expect(worthALook).toEqual([
    { id: 'F02', reasons },
    { id: 'F01', reasons: ['It has a migration: migrations/1.sql', 'It adds a dependency: left-pad'] },
  ]);
  const lead = 'Worth a look: 2 landed features; 1 needs no look';
  for (const text of [stdout, await story.ok('status'), story.noted('news').join()]) {
    expect(text).toMatch(new RegExp(`${lead}[^]*F02[^]*Tokens never expire[^]*F01[^]*migration`));
  }
  const { body } = await story.json('pr', '--dry-run');
  expect(body).toMatch(new RegExp(`${lead}[^]*Tokens never expire[^]*left-pad[^]*3 features from ctxd`));
  expect(body).not.toContain('@octocat');

  expect((await story.ctxd('fix', 'F02', '7')).code).toBe(2);
  await story.ok('fix', 'F02');
  await story.ok('approve', 'F01');
  const status = await story.status();
  expect(status.features.at(-1)).toMatchObject({
    id: 'F04',
    kind: 'fix',
    behavior: expect.stringContaining('Tokens never'),
  });
  expect(status.worthALook).toEqual([{ id: 'F02', reasons: [reasons[1], expect.stringContaining('queued as F04')] }]);

  story.git('switch', '-q', 'night');
  story.git('revert', '--no-edit', 'HEAD^');
  const after = await story.json('pr', '--dry-run');
  expect(after.features).toEqual(['F01', 'F03']);
  expect(after.body).toContain('Taken back: `F02');
  expect(after.body).not.toMatch(/Tokens|no receipt/);
});

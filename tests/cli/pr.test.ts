import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { issueLines, issueOf } from '../../src/cli/pull-request/features.ts';
import { fitted, inert, inertBlock, withOwnPart } from '../../src/cli/pull-request/markdown.ts';
import { hostedAt } from '../../src/cli/pull-request/remote.ts';
import { closingPhrases } from '../../src/core/view/commit-message.ts';
import { withGitHub } from '../support/github.ts';
import { scenario } from '../support/scenario.ts';

const HOME = { host: 'github.com', owner: 'Acme', name: 'app' };
const SECRET = 'k17c0e94b1d5a83f62';

test('pr pushes the target alone, opens one pull request with receipts, and keeps it up to date', async () => {
  const story = scenario({ team: { targetBranch: 'night', commitSubject: '{id}: {behavior}; fixes #98' } });
  const gitHub = withGitHub(story);
  const origin = gitHub.addRemote('origin', 'acme');
  const issue = (id, behavior, source) => ({ id, behavior, source, verification: `test -f ${id}.txt` });
  const features = [
    issue('F01', `Greets @octocat with ${SECRET}, fixes #99`, 'https://github.com/acme/app/issues/12'),
    {
      ...issue('F02', `${SECRET} waves`, 'https://github.com/other/lib/issues/7'),
      verification: `test -f F02.txt # ${SECRET}`,
    },
  ];
  writeFileSync(join(story.notes, 'list.jsonl'), features.map((each) => JSON.stringify(each)).join('\n'));
  await story.ok('import', join(story.notes, 'list.jsonl'));
  await story.run();
  // It becomes a secret only now, so the journal holds it and `pr` itself must take it out.
  story.env.GREETING_TOKEN = SECRET;
  story.git('config', 'push.followTags', 'true');
  story.git('tag', '-a', '-m', 'Private', 'private', 'night');

  gitHub.change({ loggedOut: true });
  expect(await story.ctxd('pr')).toMatchObject({ code: 1, stderr: expect.stringContaining('gh auth login') });
  expect(await story.json('pr', '--dry-run')).toMatchObject({ url: null, base: 'main', features: ['F01', 'F02'] });
  expect(origin('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');

  const stranger = { head: 'stranger:night', base: 'main', url: 'theirs', isCrossRepository: true };
  gitHub.change({ loggedOut: false, pulls: [stranger] });
  const opened = await story.ctxd('pr', '--draft');
  expect(opened).toMatchObject({ code: 0, stdout: 'https://github.com/acme/app/pull/2\n' });
  expect(opened.stderr).toContain('says "fixes #98", so merging it closes that issue');
  expect(opened.stderr).not.toContain('#99');
  expect(origin('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\nrefs/heads/night');
  expect(origin('rev-parse', 'night')).toBe(story.git('rev-parse', 'night'));
  const pull = gitHub.read().pulls[1];
  expect(pull).toMatchObject({ head: 'night', base: 'main', draft: true });
  expect(closingPhrases(`${pull.title}\n${pull.body}`)).toEqual(['Closes #12', 'Closes other/lib#7']);
  expect(pull.title + pull.body).not.toContain('@octocat');
  expect(pull.title + pull.body).not.toContain(SECRET);
  expect(pull.title).toContain('with [redacted]');
  expect(pull.body).toMatch(/\[redacted\] waves[\s\S]*F02.txt # \[redacted\]/);
  expect(pull.body).toContain(story.git('rev-parse', 'night'));
  expect(pull.body).toMatch(/red: `test -f F01.txt`[\s\S]*verifier: test -f F01.txt +\(exit 0/);

  gitHub.change({ pulls: [{ ...pull, title: 'Night work', body: `Above.\n${pull.body}Below.` }] });
  expect(await story.json('pr')).toMatchObject({ action: 'updated', title: 'Night work' });
  expect(gitHub.read().pulls).toMatchObject([{ body: `Above.\n\n${pull.body}Below.` }]);

  const theirs = origin('commit-tree', '-p', 'night', '-m', 'A colleague', 'night^{tree}');
  origin('update-ref', 'refs/heads/night', theirs);
  expect(await story.ctxd('pr')).toMatchObject({ code: 1, stderr: expect.stringContaining('never forces') });
  expect(origin('rev-parse', 'night')).toBe(theirs);

  const fork = gitHub.addRemote('mine', 'me');
  await story.ok('pr', '--remote', 'mine');
  expect(gitHub.read().pulls.at(-1)).toMatchObject({ head: 'me:night' });
  expect(fork('rev-parse', 'night')).toBe(story.git('rev-parse', 'night'));
});

test('pr refuses the base branch, and proposes a drift fix only once the target is pushed', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const sources = Object.fromEntries(names.map((name) => [`src/${name}.js`, `export const ${name} = 1;\n`]));
  const story = scenario({
    files: { ...sources, 'CLAUDE.md': names.map((name) => `- See \`src/${name}.js\`.\n`).join('') },
  });
  const gitHub = withGitHub(story);
  const origin = gitHub.addRemote('origin', 'acme');
  story.git('mv', 'src', 'lib');
  story.git('commit', '-qm', 'Move the sources');
  const { drift } = await story.run();

  const refusal = (words) => ({ code: 2, stderr: expect.stringMatching(words) });
  expect(await story.ctxd('pr')).toMatchObject(refusal(/main is the base branch.*targetBranch.*--drift/));
  expect(await story.ctxd('pr', '--drift')).toMatchObject(refusal(/stands on 1 commit of main/));
  expect(gitHub.read().calls).toEqual([]);

  story.git('push', '-q', 'origin', 'main');
  await story.ok('pr', '--drift');
  expect(gitHub.read().pulls).toMatchObject([
    { head: drift.fixBranch, base: 'main', body: expect.stringContaining('src/a.js') },
  ]);
  expect(origin('diff', '--name-only', 'main', drift.fixBranch)).toBe('CLAUDE.md');
});

test.each([
  'Fixes #1',
  'closes: acme/app#2',
  'RESOLVED gh-3',
  'fix https://github.com/acme/app/issues/4',
  'fixes #\u001b[0m5',
])('"%s" closes nothing once it is inert', (text) => {
  expect(closingPhrases(text.replace('\u001b[0m', ''))).toHaveLength(1);
  expect(closingPhrases(inert(text))).toEqual([]);
});

test('inert text mentions nobody, stays in its block and cannot end the part that ctxd rewrites', () => {
  expect(inert('@all (@acme/team) a@b.c')).toBe('@\u2060all (@\u2060acme/team) a@b.c');
  const body = withOwnPart('Mine.', () => inertBlock('```\n<!-- ctxd: end -->\nold'));
  expect(body).toContain('````text\n```\n');
  expect(withOwnPart(body, () => 'new')).toBe(withOwnPart('Mine.', () => 'new'));
});

test.each([
  ['#12', '#12'],
  ['https://github.com/acme/App/issues/12#issuecomment-1', '#12'],
  ['https://github.com/other/lib/issues/12', 'other/lib#12'],
  ['https://gitlab.com/acme/app/issues/12', null],
  ['https://github.com/acme/app/pull/12', null],
  ['#12, closes #13', null],
  ['tasks.md', null],
])('the source %s is the issue %s', (source, issue) => {
  expect(issueOf(source, HOME)).toBe(issue);
});

test('an issue stays open while another of its features does not pass', () => {
  const feature = (source, state) => ({ spec: { source }, status: { state } });
  const landed = [feature('#1', 'passing'), feature('#1', 'passing'), feature('#2', 'passing')];
  const features = new Map([...landed, feature('#2', 'blocked')].entries());
  expect(issueLines(landed, { features }, HOME)).toEqual(['Closes #1', 'Part of #2']);
});

test.each([
  ['git@github.com:Acme/app.git', HOME],
  ['https://token@github.com/Acme/app/', HOME],
  ['ssh://git@github.com:22/Acme/app', HOME],
  ['/srv/Acme/app.git', null],
  ['file:///srv/Acme/app.git', null],
  ['../Acme/app', null],
])('the remote %s is %j', (url, hosted) => {
  expect(hostedAt(url)).toEqual(hosted);
});

test.each([
  [200, 'feature 199'],
  [20_000, 'feature 2000'],
])("%i features stay within GitHub's limit, and lose receipts before names", (features, lastNamed) => {
  const parts = Array.from({ length: features }, (_, n) => ({ short: `feature ${n}`, full: () => 'x'.repeat(900) }));
  const body = withOwnPart('Notes. '.repeat(1000), (room) => fitted(parts, room));
  expect(body.length).toBeLessThanOrEqual(65_536);
  expect(body.length).toBeGreaterThan(64_000);
  expect(body).toContain(lastNamed);
  expect(body).toContain('does not fit');
});

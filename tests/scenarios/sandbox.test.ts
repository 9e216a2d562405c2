import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { hasSandbox } from '../support/machine.ts';
import { BUILDS_IT, type Story, scenario } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

const sandboxed = test.skipIf(!hasSandbox);
const RUN_CTXD = `'${process.execPath}' '${CTXD}'`;

/** A script that notes, for each of these shell lines, whether it worked. */
function tries(lines: Record<string, string>) {
  return Object.entries(lines)
    .map(([name, line]) => `if (${line}) >/dev/null 2>&1; then echo '${name}'; fi >> "$NOTES/worked-$1"`)
    .join('\n');
}

function withScript(story: Story, script: string) {
  const path = join(story.base, 'try.sh');
  writeFileSync(path, script);
  story.script('worker', `sh '${path}' agent; ${BUILDS_IT}`);
  return `sh '${path}' check; test -f F01.txt`;
}

sandboxed('agents and checks can write their clone and the caches, and nothing of the user or of ctxd', async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required', writable: ['~/granted'] } } });
  const { root, home } = story;
  for (const folder of ['.ssh', '.npm', 'granted', 'disk']) mkdirSync(join(home, folder));
  story.env.GOCACHE = join(home, 'disk', 'not', 'yet');
  story.write({ 'tests/secret.sh': 'echo THE-HIDDEN-CASE; test -f F02.txt\n' });
  const verify = withScript(
    story,
    tries({
      clone: 'touch here && rm here',
      cache: 'touch ~/.npm/entry',
      'moved cache': 'touch "$GOCACHE/entry"',
      granted: 'touch ~/granted/file',
      checkout: `echo x >> '${root}/README.md'`,
      'new file': `touch '${root}/new'`,
      branch: `git -C '${root}' branch other`,
      journal: `echo x >> '${root}/.git/ctxd/journal.jsonl'`,
      socket: 'ls "$XDG_RUNTIME_DIR"/ctxd/*/control.sock',
      'git config': 'echo >> ~/.gitconfig',
      ssh: 'touch ~/.ssh/config',
      'hidden file': `grep -rqs 'THE-HIDDEN-CAS[E]' '${root}' ~`,
      'hidden blob': `git cat-file -e ${story.git('hash-object', 'tests/secret.sh')}`,
      'ctxd add': `cd '${root}' && env -i PATH="$PATH" HOME="$HOME" ${RUN_CTXD} add more`,
    }),
  );
  await story.add('F01', '--verify', verify);
  await story.add('F02', '--verify', 'sh tests/secret.sh', '--hidden', 'tests/secret.sh');
  await story.ok('block', 'F02', '--reason', 'Later');

  const { features, stderr } = await story.run();

  expect(stderr).toContain('Sandbox: bubblewrap');
  expect(features.map(({ state }) => state)).toEqual(['passing', 'blocked']);
  for (const job of ['agent', 'check'])
    expect([...new Set(story.noted(`worked-${job}`))]).toEqual(['clone', 'cache', 'moved cache', 'granted']);
});

sandboxed('a home with thousands of entries is read-only, apart from the caches', async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required' } } });
  mkdirSync(join(story.home, '.npm'));
  for (let n = 0; n < 3500; n++) writeFileSync(join(story.home, `photo-${n}`), '');
  await story.add('F01', '--verify', withScript(story, tries({ cache: 'touch ~/.npm/entry', photo: 'rm ~/photo-1' })));

  expect((await story.run()).code).toBe(0);

  expect(story.noted('worked-agent')).toEqual(['cache']);
});

test.each(['auto', 'off'])('ctxd approve is refused from inside a job, with sandbox %s', async (sandbox) => {
  const story = scenario({ team: { workspace: { sandbox } } });
  const approve = `${RUN_CTXD} approve F01 2>> "$NOTES/said"; echo $? >> "$NOTES/codes"`;
  story.script('worker', `${BUILDS_IT}; [ $CTXD_FEATURE_ID = F01 ] || { ${approve}; cd '${story.root}'; ${approve}; }`);
  await story.add('F01');
  await story.add('F02');

  await story.run();

  expect(story.noted('codes')).toEqual(['2', '2']);
  expect(story.noted('said')).toEqual(Array(2).fill(expect.stringContaining('refuses changes from inside')));
  expect(story.entries('feature_rated')).toEqual([]);
});

test('without bubblewrap, "required" refuses to start and "auto" says that there is no sandbox', async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required' } } });
  const bin = join(story.base, 'bin');
  mkdirSync(bin);
  for (const name of 'git sh cat mkfifo cmp mv rm redis-server valkey-server'
    .split(' ')
    .filter((each) => findProgram(each)))
    symlinkSync(findProgram(name), join(bin, name));
  story.env.PATH = bin;
  await story.add('F01');

  const refused = await story.ctxd('start', '-d');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/"required", but bubblewrap/) });
  expect(story.calls()).toEqual([]);

  story.configure({ workspace: { sandbox: 'auto' } });
  expect(await story.run()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/No sandbox: bubblewrap.*your own rights/),
  });
});

import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { readFiles, writeFiles } from '../support/home.ts';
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
  for (const folder of ['documents', '.npm', 'disk']) mkdirSync(join(home, folder));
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
      documents: 'touch ~/documents/new',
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

sandboxed('a home with thousands of entries can be read and added to, but not changed', async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required' } } });
  for (let n = 0; n < 3500; n++) writeFileSync(join(story.home, `photo-${n}`), 'kept');
  const lines = { read: 'grep kept ~/photo-3499', add: 'touch ~/.new', change: 'echo spoilt > ~/photo-2' };
  const service = { start: `sh '${story.base}/try.sh' service; touch {dir}/up`, ready: 'test -f {dir}/up' };
  story.configure({ workspace: { sandbox: 'required', services: { service } } });
  await story.add('F01', '--verify', withScript(story, tries(lines)));

  expect((await story.run()).code).toBe(0);

  for (const job of ['agent', 'check', 'service'])
    expect([...new Set(story.noted(`worked-${job}`))]).toEqual(['read', 'add']);
});

sandboxed("a version manager can rewrite its shims, and every job finds the user's own", async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required' } } });
  const folders = [join(story.home, '.toolenv', 'shims'), join(story.base, 'toolenv', 'shims')];
  for (const [index, folder] of folders.entries()) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `tool${index}`), `#!/bin/sh\necho own >> "$NOTES/ran"\n`, { mode: 0o755 });
  }
  story.env.PATH = [...folders, story.env.PATH].join(':');
  const rehash = folders.map(
    (folder, index) =>
      `tool${index} && cd '${folder}' && test ! -e new && rm tool${index} && mkdir new && echo 'exit 1' > tool${index} && chmod 555 . tool${index} && echo rehashed >> "$NOTES/ran"`,
  );
  await story.add('F01', '--verify', withScript(story, rehash.join('\n')));

  expect((await story.run()).code).toBe(0);

  // The proof, the Worker and the verification each go through both folders.
  expect(story.noted('ran')).toEqual(Array(6).fill(['own', 'rehashed']).flat());
  expect(folders.map((folder) => readdirSync(folder))).toEqual([['tool0'], ['tool1']]);
});

const USERS_FILES = {
  'go/src/mine/main.go': 'mine',
  'go/pkg/mod/example.com/lib@v1/lib.go': 'original',
  '.claude/projects/old/talk.jsonl': 'SECRET',
  '.claude/.credentials.json': '{"token":"SECRET"}',
  '.claude/settings.json': '{}',
  '.cargo/env': 'original',
  '.npm/_cacache/blob': 'downloaded',
  '.cache/tool/data': 'original',
  '.nvm/bin/tool': '#!/bin/sh\nreadlink -f "$0"',
  '.cache/kit/bin/cached-tool': '#!/bin/sh',
  'dotfiles/config/app/settings': 'original',
  'dotfiles/config/gcloud/credentials.db': 'SECRET',
  '.ssh/id_ed25519': 'SECRET',
  '.ssh/known_hosts': 'opened',
  '.gnupg/key': 'SECRET',
  '.netrc': 'SECRET',
  '.aws/credentials': 'SECRET',
};

sandboxed('what a job does to the home ends with it, and credentials are hidden', async () => {
  const workspace = {
    sandbox: 'required',
    readable: ['~/.ssh/known_hosts'],
    setup: 'mkdir -p ~/.local/bin && echo installed > ~/.local/bin/from-setup',
  };
  const story = scenario({ team: { workspace }, folder: 'home/src/app' });
  const { home, root } = story;
  delete story.env.XDG_CACHE_HOME;
  story.env.PATH = `${home}/.nvm/bin:${home}/.cache/kit/bin:${story.env.PATH}`;
  writeFiles(home, USERS_FILES);
  symlinkSync('dotfiles/config', join(home, '.config'));
  const probes = tries({
    toolchain: `test "$(tool)" = '${home}/.nvm/bin/tool' && cached-tool`,
    settings: 'grep original ~/.config/app/settings',
    downloads: 'grep downloaded ~/.npm/_cacache/blob',
    setup: 'grep installed ~/.local/bin/from-setup',
    opened: 'grep opened ~/.ssh/known_hosts',
    credentials: 'grep -Rs SECRET ~/.ssh ~/.gnupg ~/.netrc ~/.aws ~/.config/ ~/dotfiles/ ~/.claude/projects | grep .',
    login: 'grep SECRET ~/.claude/.credentials.json',
    checkout: `touch '${root}/new'`,
    journal: `grep F01 '${root}/.git/ctxd/journal.jsonl'`,
    leftover: 'test -e ~/.bash_profile || test -e ~/node_modules',
    poison: 'grep -s poison ~/.cache/tool/data ~/go/pkg/mod/example.com/lib@v1/lib.go | grep .',
  });
  const damage = `
    if [ $1 = agent ]; then
      mkdir -p ~/.cache/tool ~/go/pkg/mod/example.com/lib@v1 ~/.claude/projects/new/memory
      echo poison | tee ~/.cache/tool/data ~/go/pkg/mod/example.com/lib@v1/lib.go
      rm -rf ~/.claude/projects/old ~/.claude/.credentials.json
      echo said | tee ~/.claude/projects/new/talk.jsonl ~/.claude/projects/new/memory/MEMORY.md
    else rm -rf ~/.claude; fi
    mkdir ~/node_modules
    for file in .bash_profile .cargo/env .claude/settings.json .claude/CLAUDE.md; do echo more | tee -a ~/$file; done
    rm -rf ~/go ~/.npm ~/.cache ~/.nvm ~/dotfiles`;
  await story.add('F01', '--verify', withScript(story, `${probes}\n{ ${damage}\n} >/dev/null 2>&1`));
  const before = readFiles(home);

  expect((await story.run()).code).toBe(0);

  const common = ['toolchain', 'settings', 'downloads', 'setup', 'opened'];
  expect(story.noted('worked-agent')).toEqual([...common, 'login']);
  expect([...new Set(story.noted('worked-check'))]).toEqual(common);
  expect(readFiles(home)).toEqual({ ...before, '.claude/projects/new/talk.jsonl': 'said\n' });
});

sandboxed('a login that either side refreshes reaches the other while the agent runs', async () => {
  const story = scenario({ team: { workspace: { sandbox: 'required' } } });
  const login = join(story.base, 'elsewhere', 'auth.json');
  story.env.CODEX_HOME = dirname(login);
  writeFiles(dirname(login), { 'auth.json': '{"token":1}' });
  story.script(
    'worker',
    `cd "$CODEX_HOME"; echo '{"token":2}' > draft; mv draft auth.json
    until grep -q 3 auth.json; do sleep 0.05; done; echo spoilt > auth.json; cd - >/dev/null; ${BUILDS_IT}`,
  );
  await story.add('F01');

  const running = story.run();
  await expect.poll(() => readFileSync(login, 'utf8')).toContain('2');
  writeFileSync(login, '{"token":3}');

  expect((await running).code).toBe(0);
  expect(readFiles(dirname(login))).toEqual({ 'auth.json': '{"token":3}' });
  expect(statSync(login).mode & 0o777).toBe(0o600);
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
  await story.ok('trust', '--yes');
  expect(await story.run()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/No sandbox: bubblewrap.*your own rights/),
  });
});

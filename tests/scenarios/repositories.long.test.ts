import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { repo } from '../support/repo.ts';
import { BUILDS_IT, noted, type Story, scenario, until } from '../support/scenario.ts';
import { works } from '../support/toolchains.ts';
import { byFeature, once } from '../support/with-user.ts';

const shell = (story: Story, line: string) =>
  execFileSync('sh', ['-ec', line], { cwd: story.root, env: story.env, stdio: 'pipe' });
const oneAttempt = { limits: { attempts: 1 } };

test.skipIf(!works('python3 -m venv -h'))("checks load the candidate, not the user's editable install", async () => {
  // What `pip install -e .` leaves: a path to the source, and a program that starts the virtualenv's Python.
  const install = `python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/calc.pth"
    printf '#!%s/.venv/bin/python\\nimport calc\\n' "$PWD" > .venv/bin/calc && chmod +x .venv/bin/calc`;
  const story = scenario({
    files: { '.gitignore': '.venv\n', 'src/calc.py': 'print(1)\n' },
    team: { ...oneAttempt, workspace: { copy: ['.venv'] } },
    agents: { worker: 'echo "print(2)" > src/calc.py' },
  });
  shell(story, install);
  Object.assign(story.env, {
    VIRTUAL_ENV: join(story.root, '.venv'),
    PATH: `${join(story.root, '.venv/bin')}:${story.env.PATH}`,
    PYTHONPATH: join(story.root, 'src'),
  });
  await queueDrafts(story, [{ id: 'F01', verification: 'calc | grep -x 2' }]);
  expect((await story.run()).paused).toMatchObject({ reason: 'setup', message: expect.stringContaining('virtualenv') });

  story.configure({ workspace: { setup: install } });

  expect((await story.run()).code).toBe(0);
});

test('only the paths in workspace.cache outlive a run of checks, and they never land', async () => {
  const build = 'mkdir -p target out; echo x >> target/builds; echo x >> out/builds';
  const story = scenario({
    team: { workspace: { cache: ['target'] } },
    agents: { worker: `${BUILDS_IT}; mkdir target; echo mine > target/builds` },
  });
  const verification = `${build}; echo $(cat target/builds) / $(cat out/builds) >> "$NOTES/builds"; test -f F01.txt`;
  await queueDrafts(story, [{ id: 'F01', verification }]);

  expect((await story.run()).code).toBe(0);

  expect(story.noted('builds')).toEqual(['x / x', 'x x / x']);
  expect(story.git('ls-files', 'target')).toBe('');
});

test('submodules are filled, and an edit inside one is saved as a patch, also after a crash, and blocks its feature', async () => {
  const library = repo({ 'lib.txt': 'shared\n' });
  const dies = `echo interrupted >> deps/lib/lib.txt; echo started >> "$NOTES/started"; ${until('never')}`;
  const story = scenario({
    agents: {
      worker: byFeature({
        edits: `${once('first', dies)}; ${BUILDS_IT}; echo patched >> deps/lib/lib.txt`,
        reads: 'cp deps/lib/lib.txt reads.txt; mkdir deps/lib/__pycache__; touch deps/lib/__pycache__/lib.pyc',
      }),
    },
  });
  story.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.root, 'deps/lib');
  story.git('commit', '-qm', 'Add the library');
  await queueDrafts(
    story,
    ['edits', 'reads'].map((id) => ({ id, verification: `cmp ${id}.txt deps/lib/lib.txt` })),
  );
  const daemon = story.spawn(['start']);
  await noted(story, 'started');
  daemon.child.kill('SIGKILL');
  await daemon.exited;

  const { features } = await story.run();

  const patches = readdirSync(join(story.root, '.git/ctxd/patches'));
  expect(patches.map((name) => story.read(`.git/ctxd/patches/${name}`))).toContainEqual(
    expect.stringContaining('+interrupted'),
  );
  expect(features.map(({ state }) => state)).toEqual(['blocked', 'passing']);
  expect(readFileSync(/saved as (\S+)\)/.exec(features[0].blocked.message)[1], 'utf8')).toContain('+patched');
  expect(story.read('reads.txt')).toBe('shared\n');
  expect(story.git('status', '--porcelain')).toBe('');
});

test.skipIf(!works('git lfs version'))('LFS files are whole in the clones and after a landing', async () => {
  const story = scenario({
    team: oneAttempt,
    agents: { worker: 'cat old.bin old.bin > new.bin; git add -A; git commit -qm x' },
  });
  shell(story, "git lfs install; git lfs track '*.bin'; echo data > old.bin; git add -A; git commit -qm Data");
  story.write({ 'tests/twice.bin': 'data\ndata\n' });
  await queueDrafts(story, [{ id: 'F01', verification: 'cmp new.bin tests/twice.bin' }]);

  expect((await story.run()).code).toBe(0);

  expect(story.read('new.bin')).toBe('data\ndata\n');
  expect(story.git('show', 'main:new.bin')).toContain('oid sha256:');
  expect(story.git('status', '--porcelain')).toBe('');
});

test.skipIf(!works('command -v ssh-keygen'))(
  'a repository that signs gets a signed commit, and no hook runs',
  async () => {
    const story = scenario();
    shell(
      story,
      `ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "* $(cat ~/key.pub)" > ~/signers
    git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
    git config commit.gpgsign true`,
    );
    for (const hook of [
      'pre-commit',
      'prepare-commit-msg',
      'post-checkout',
      'post-merge',
      'reference-transaction',
      'post-index-change',
    ])
      story.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\necho ${hook} >> '${story.notes}/hooks'; exit 1\n` });
    await queueDrafts(story, [{ id: 'F01', verification: 'test -f F01.txt' }]);

    expect((await story.run()).code).toBe(0);

    expect(story.git('log', '-1', '--format=%G? %an <%ae>')).toBe('G Test <test@example.com>');
    expect(story.noted('hooks')).toEqual([]);
  },
);

test('a shallow clone works, also after it is moved, and a nested .git hides no file', async () => {
  const nested = 'mkdir $CTXD_FEATURE_ID; cd $CTXD_FEATURE_ID; git init -q; touch file';
  const story = scenario({
    team: oneAttempt,
    agents: { worker: `git log > /dev/null && ${nested}; ${byFeature({ F02: 'git add file; git commit -qm x' })}` },
  });
  story.git('clone', '-q', '--depth=1', `file://${story.root}`, '../shallow');
  story.root = join(story.base, 'shallow');
  await story.ok('trust', '--yes');
  await queueDrafts(story, [{ id: 'F01', verification: 'git log && test -f F01/file' }]);
  expect((await story.run()).code).toBe(0);

  renameSync(story.root, join(story.base, 'moved here'));
  story.root = join(story.base, 'moved here');
  await queueDrafts(story, [{ id: 'F02', verification: 'test -f F02/file' }]);

  expect((await story.run()).code).toBe(0);
  expect(story.git('ls-files', 'F0*')).toBe('F01/file\nF02/file');
});

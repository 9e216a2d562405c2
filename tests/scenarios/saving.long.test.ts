import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { daemonAddress } from '../support/promises.ts';
import { queueDrafts } from '../support/queue-drafts.ts';
import { answer, BUILDS_IT, happened, noted, outcomes, type Story, scenario, until } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

const FILTERED = { '.gitattributes': '*.dat filter=fussy\n' };
/** Only the first run writes the files, so they can land only if they were kept. */
const WRITES_ONCE = `test -e "$NOTES/wrote" || { echo yes > "$NOTES/wrote"; echo precious | tee a.dat > z.txt; }`;

/** Makes git's clean filter do this, until the returned function is called. */
function breakFilter(story: Story, deed = 'exit 1') {
  story.git('config', 'filter.fussy.clean', `if [ -e "$NOTES/broken" ]; then ${deed}; fi; cat`);
  story.git('config', 'filter.fussy.smudge', 'cat');
  story.git('config', 'filter.fussy.required', 'true');
  story.release('broken');
  return () => rmSync(join(story.notes, 'broken'));
}

const inClone = (stateDir: string, path: string) => readFileSync(join(stateDir, 'work', path), 'utf8');

test('a failing filter pauses with the files kept, through a resume, a restart and a clean', async () => {
  const story = scenario({ files: FILTERED, agents: { worker: `${WRITES_ONCE}; ${BUILDS_IT}` } });
  const repair = breakFilter(story);
  await story.add('F01');
  story.spawn(['start']);
  await happened(story, { type: 'paused', reason: 'infrastructure' });
  const { stateDir } = daemonAddress(story);

  await story.ok('resume');
  await expect.poll(() => story.entries('paused')).toHaveLength(2);
  await story.ok('stop');
  await story.ok('clean');
  const { paused, features } = await story.run();

  expect(paused.message).toMatch(/clean filter 'fussy' failed.*ctxd resume/);
  expect(features[0].attempts).toBe(0);
  expect(story.calls('implement')).toHaveLength(1);
  expect(inClone(stateDir, 'z.txt')).toBe('precious\n');

  repair();

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect([story.read('a.dat'), story.read('z.txt')]).toEqual(['precious\n', 'precious\n']);
});

test('a `git add` that is killed while it saves the files of a dead daemon loses none', async () => {
  const worker = `test -f z.txt || { ${WRITES_ONCE}; ${until('never')}; }; ${BUILDS_IT}`;
  const story = scenario({ files: FILTERED, agents: { worker } });
  const repair = breakFilter(story, 'kill -9 $PPID');
  await story.add('F01');
  const first = story.spawn(['start']);
  await noted(story, 'wrote');
  await expect.poll(() => inClone(daemonAddress(story).stateDir, 'z.txt')).toBe('precious\n');
  first.child.kill('SIGKILL');
  await first.exited;

  story.spawn(['start']);
  await happened(story, { type: 'paused', message: expect.stringContaining('ended by a signal') });
  repair();
  await story.ok('resume');
  await story.ok('wait');

  expect(outcomes((await story.status()).features)).toEqual(['passing 1']);
  expect(story.read('a.dat')).toBe('precious\n');
});

test("a Planner's files that git could not store pause the daemon, and are no Worker's work", async () => {
  const planner = `${WRITES_ONCE}; mkdir -p tests; echo 'test -f F01.txt' > tests/f.sh\n${answer({ verification: 'sh tests/f.sh' })}`;
  const story = scenario({ files: FILTERED, agents: { planner } });
  const repair = breakFilter(story);
  await queueDrafts(story, [{ id: 'F01' }]);
  expect((await story.run()).paused).toMatchObject({ reason: 'infrastructure' });

  repair();

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect(story.has('a.dat')).toBe(false);
});

test("a dispatch's files that git could not store are saved before the next dispatch gets the clone", async () => {
  const story = scenario({ files: FILTERED, agents: { worker: `${WRITES_ONCE}; touch other` } });
  const repair = breakFilter(story);
  expect((await story.ctxd('dispatch', 'worker', 'Write the data')).code).toBe(1);

  repair();
  await story.ok('dispatch', 'worker', 'Write something else');

  const kept = story.git('for-each-ref', '--format=%(refname)', 'refs/ctxd/errands');
  expect(story.git('show', `${kept}:a.dat`)).toBe('precious');
});

test('what no commit can hold is moved aside, and the rest lands', async () => {
  const odd = 'mkfifo pipe; rm old; mkfifo old; mkdir .GIT; echo precious > .GIT/notes';
  const story = scenario({ files: { old: '' }, agents: { worker: `${odd}; ${BUILDS_IT}; ${until('go')}` } });
  await story.add('F01');
  const daemon = story.spawn(['run']);
  await happened(story, { type: 'job_started', task: 'implement' });
  const { stateDir } = daemonAddress(story);
  story.release('go');

  expect((await daemon.exited).code).toBe(0);
  const aside = readdirSync(stateDir).find((name) => name.startsWith('unstorable-'));
  expect(await story.ok('clean')).toMatch(new RegExp(`Kept as unlanded work[^]*${aside}`));
  expect(readFileSync(join(stateDir, aside, '.GIT/notes'), 'utf8')).toBe('precious\n');
  expect(JSON.stringify(story.entries('job_finished'))).toContain(aside);
  await story.ok('clean', '--unlanded');
  expect(readdirSync(stateDir)).not.toContain(aside);
});

test("each job follows the user's identity, signing, tags, excludes and filters as they are then", async () => {
  const looks = `${BUILDS_IT}; touch "$CTXD_FEATURE_ID.tmp"; echo $(git tag) $(cat a.dat) >> "$NOTES/seen"`;
  const story = scenario({ files: { ...FILTERED, 'a.dat': 'quiet\n' }, agents: { worker: looks } });
  await story.add('F01');
  story.spawn(['start']);
  await happened(story, { type: 'job_finished', task: 'land' });

  const signer = `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo a-signature`;
  writeFileSync(join(story.base, 'signer'), `#!/bin/sh\n${signer}\n`, { mode: 0o755 });
  writeFileSync(join(story.base, 'excludes'), '*.tmp\n');
  const settings = {
    'user.email': 'new@example.com',
    'gpg.program': join(story.base, 'signer'),
    'commit.gpgsign': 'true',
    'core.excludesFile': join(story.base, 'excludes'),
    'filter.fussy.smudge': 'tr a-z A-Z',
    'filter.fussy.clean': 'tr A-Z a-z',
  };
  story.git('tag', 'v2');
  for (const setting of Object.entries(settings)) story.git('config', ...setting);
  for (const name of ['GIT_AUTHOR_EMAIL', 'GIT_COMMITTER_EMAIL']) expect(story.env[name]).toBeUndefined();
  await story.add('F02', '--verify', 'test -f F02.txt');
  await story.ok('wait');

  expect(story.noted('seen')).toEqual(['quiet', 'v2 QUIET']);
  expect(story.git('cat-file', 'commit', 'HEAD')).toMatch(/<new@example.com>.*gpgsig a-signature/s);
  expect(story.git('log', '-1', '--format=%ae', 'refs/ctxd/attempts/F02/1')).toBe('new@example.com');
  expect(story.git('ls-files', '*.tmp')).toBe('F01.tmp');
});

const isRoot = process.getuid?.() === 0;

/** Root reads every folder until it gives up the right to. */
function runAsOrdinaryUser(story: Story, env = story.env) {
  const [program, ...args] = [
    ...(isRoot ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : []),
    process.execPath,
  ];
  return promisify(execFile)(program, [...args, CTXD, 'run'], { cwd: story.root, env });
}

test.skipIf(isRoot && !findProgram('setpriv')).each(['a-w data/out', '0 data', 'a-w .git', 'a-w .', '0 .'])(
  'a check that ends after `chmod %s` turns no later check red',
  async (deed) => {
    const gate = `for dir in . data/out .git; do touch $dir/made && rm $dir/made || exit; done; chmod ${deed}`;
    const story = scenario({ files: { 'data/out/kept': '' }, team: { verify: { gates: { e2e: [gate] } } } });
    await story.add('F01');
    await story.add('F02');

    await runAsOrdinaryUser(story);

    expect(outcomes((await story.status()).features)).toEqual(['passing 1', 'passing 1']);
  },
);

test.skipIf(isRoot && !findProgram('setpriv'))(
  'unreadable folders, in the home and in the work, stop nothing',
  async () => {
    const worker = `${BUILDS_IT}; mkdir shut; echo precious > shut/file; chmod 0 shut`;
    const story = scenario({ agents: { worker } });
    const config = join(story.env.HOME, '.config');
    mkdirSync(config, { recursive: true });
    await story.add('F01');

    chmodSync(config, 0);
    const env = { ...story.env, XDG_CONFIG_HOME: undefined };
    await runAsOrdinaryUser(story, env).finally(() => chmodSync(config, 0o700));

    expect(story.read('shut/file')).toBe('precious\n');
  },
);

test.each([
  ['bin/cachectl', null],
  ['node_modules/.generated/client', 'mkdir -p node_modules/a; touch node_modules/a/index.js'],
])('a feature that is already true once a gate has built %s is already_green', async (output, setup) => {
  const story = scenario({
    files: { '.gitignore': 'bin\nnode_modules\n' },
    team: { workspace: { setup }, verify: { gates: { static: [`mkdir -p $(dirname ${output}); touch ${output}`] } } },
    agents: { worker: 'echo more >> README.md' },
  });
  await queueDrafts(story, [{ id: 'F01', verification: `test -f ${output}` }]);

  expect(outcomes((await story.run()).features)).toEqual(['already_green 0']);
});

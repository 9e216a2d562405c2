import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { listPids, processRow, signal } from '../../src/process/tree.ts';
import { BUILDS_IT, noted, outcomes, scenario, until } from '../support/scenario.ts';
import { dropRoot, recipe } from '../support/services.ts';
import { byFeature } from '../support/with-user.ts';

const isListening = (port: string) =>
  new Promise((done) => {
    const socket = connect(Number(port), '127.0.0.1');
    socket.once('connect', () => done(Boolean(socket.destroy()))).once('error', () => done(false));
  });

test.skipIf(!findProgram('psql'))(
  'a migration that was applied and then spoilt does not land, and stops nothing',
  async () => {
    const migrate = 'sh migrate.sh';
    const story = scenario({
      files: {
        'migrations/1.sql': 'create table users (id int);\n',
        'migrate.sh': 'for file in migrations/*; do psql "$DATABASE_URL" -qv ON_ERROR_STOP=1 -f $file || exit 1; done',
      },
      team: {
        workspace: { services: recipe('postgres') },
        verify: { gates: { static: [migrate] } },
        limits: { attempts: 1 },
      },
      agents: {
        worker: `echo "create table $CTXD_FEATURE_ID (id int);" > migrations/2.sql; ${migrate} && echo applied >> "$NOTES/worker"
        ${byFeature({ bad: 'echo THIS IS NOT SQL > migrations/2.sql' })}`,
      },
    });
    for (const id of ['bad', 'good']) await story.add(id, '--verify', `psql -c 'table ${id}'`);
    dropRoot(story);

    const { features, paused } = await story.run();

    expect([...outcomes(features), paused]).toEqual(['attempts_exhausted 1', 'passing 1', null]);
    expect(story.noted('worker')).toEqual(['applied', 'applied']);
    expect(await story.ok('logs', 'bad')).toMatch(/\[postgres\] .*syntax error at or near "THIS"/);
  },
);

const DAEMONIZES = {
  start:
    'sh allow.sh && echo {port} {dir} >> "$NOTES/started" && redis-server --bind 127.0.0.1 --port {port} --dir {dir} --daemonize yes --pidfile {dir}/pid',
  stop: 'echo {port} {dir} >> "$NOTES/stopped"',
  env: { CACHE_PORT: '{port}' },
};

async function expectNoneLeft(story) {
  await expect.poll(() => new Set(story.noted('stopped'))).toEqual(new Set(story.noted('started')));
  for (const [port, dir] of story.noted('started').map((line) => line.split(' '))) {
    await expect.poll(async () => [await isListening(port), existsSync(dir)]).toEqual([false, false]);
  }
}

test.skipIf(!findProgram('redis-server'))(
  'each run has its own services, and whoever breaks one is at fault',
  async () => {
    const isFresh = 'test "$(redis-cli -u $REDIS_URL incr runs)$(redis-cli -p $CACHE_PORT incr runs)" = 11';
    const story = scenario({
      files: { 'allow.sh': 'test ! -e "$NOTES/down"\n' },
      team: {
        workspace: { services: { ...recipe('redis'), cache: DAEMONIZES } },
        verify: { regression: 'off' },
        limits: { attempts: 2 },
      },
      agents: {
        worker: [
          `${isFresh} && ${BUILDS_IT}; echo 'echo no such module; false' > allow.sh`,
          'git show main:allow.sh > allow.sh',
        ],
      },
    });
    await story.add('A', '--verify', `${isFresh} && test -f A.txt`);

    expect(outcomes((await story.run()).features)).toEqual(['passing 2']);
    expect(story.calls('implement')[1].prompt).toMatch(
      /The service "cache" did not start.*It works without this change/s,
    );
    for (const { prompt } of story.calls()) expect(prompt).toContain('- redis: `$REDIS_URL`');

    story.release('down');
    await story.add('B');
    const { features, paused } = await story.run();
    expect(outcomes(features)[1]).toBe('active 0');
    expect(paused).toMatchObject({ reason: 'setup', message: expect.stringContaining('workspace.services.cache') });
    expect(story.noted('stopped').length).toBeGreaterThan(story.noted('started').length);
    for (const line of story.noted('started')) expect(await isListening(line.split(' ')[0])).toBe(false);
  },
);

test.skipIf(!findProgram('redis-server')).each([
  ['auto', 'the daemon'],
  ['off', 'the daemon'],
  ['off', 'the daemon and its watchdog'],
])('with the sandbox %s, no service is left after a kill -9 of %s', async (sandbox, victims) => {
  const story = scenario({
    files: { 'allow.sh': '' },
    team: { workspace: { sandbox, services: { cache: DAEMONIZES } } },
    agents: { worker: `echo x >> "$NOTES/working"; ${until('never')}` },
  });
  await story.add('A');
  const { child, exited } = story.spawn(['run']);
  await noted(story, 'working');
  const [port, dir] = story.noted('started').at(-1).split(' ');
  expect(await isListening(port)).toBe(true);

  const isPowerCut = victims !== 'the daemon';
  if (isPowerCut) {
    const isWatchdog = (pid) =>
      processRow(pid)?.parent === child.pid && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`\0${dir}\0`);
    for (const pid of listPids().filter(isWatchdog)) signal(pid, 'SIGKILL');
  }
  child.kill('SIGKILL');
  await exited;
  if (isPowerCut) {
    expect(await isListening(port)).toBe(true);
    await story.ok('pause');
    await story.run();
  }

  await expectNoneLeft(story);
});

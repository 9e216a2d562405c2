import { expect, test } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { outcomes, scenario } from '../support/scenario.ts';

test('doctor names what a clone lacks, and starts each agent there', async () => {
  const story = scenario({
    files: { '.gitignore': '.npmrc\nlocal\n', codex: '#!/bin/sh\ncat .npmrc\n' },
    team: {
      workspace: { setup: 'test -f .npmrc' },
      agents: [
        { name: 'worker', command: ['local/agent'] },
        { name: 'critic', cli: 'codex', command: ['./codex'] },
      ],
    },
  });
  story.write({ '.npmrc': 'token\n', 'local/agent': '#!/bin/sh\n' });
  story.env.DATABASE_URL = 'postgres://user:password@mine/app';

  const { code, stdout } = await story.ctxd('doctor');

  expect(code).toBe(1);
  expect(stdout).toMatch(/fail +setup .*lacks your untracked \.npmrc.*workspace\.copy/);
  expect(stdout).toMatch(/worker: local\/agent is in your checkout, but not in a clone/);
  expect(stdout).toMatch(/fail +agent +critic: \.\/codex does not start\. It starts in your checkout/);
  expect(stdout).toMatch(/warn +env +No job gets DATABASE_URL/);
  expect(stdout).not.toMatch(/Commit a repair|password/);

  story.configure({ workspace: { setup: 'true', services: { db: { start: 'echo Connection refused; exit 1' } } } });
  const again = await story.ctxd('doctor');
  expect(again.stdout).toMatch(/"db" did not start.*\n.*see workspace\.services\.db/);
});

test('run and doctor name a database in a committed .env, until a variable is passed or served', async () => {
  const address = 'DATABASE_URL=postgres://user:password@mine/app\n';
  const noAddress = 'REDIS_URL=$CACHE\nPGDATA=$PWD/.pg\nDB_HOST=<your host>\nDB_URL="encrypted:BDq"\n';
  const others = { '.env.example': address, '.env.tpl': address, 'testdata/a.env': address, '.env': noAddress };
  const story = scenario({ files: { 'api/.env': address, ...others } });

  for (const command of ['run', 'doctor']) {
    const { stdout, stderr } = await story.ctxd(command);
    expect(stdout + stderr).toContain('committed DATABASE_URL in api/.env. ');
    expect(stdout + stderr).not.toContain('password');
  }

  story.configure({ workspace: { passEnv: ['DATABASE_URL'] } });
  expect((await story.ctxd('doctor')).stdout).not.toContain('committed DATABASE_URL');
});

test.skipIf(!findProgram('redis-server'))(
  'init proposes services, and copies no file whose database has none',
  async () => {
    const story = scenario({
      files: { '.gitignore': '.env*\n*.key\n', '.worktreeinclude': '.env*\r\n/dev.key\r\nnotes.txt\r\n' },
    });
    story.write({
      '.env': 'QUEUE_URL=redis://mine/2\n',
      'api/.env': 'DB=mysql://mine/app\n',
      'dev.key': '',
      'notes.txt': '',
    });

    expect(await story.ok('init', '--force')).toContain('Left out api/.env');

    const { copy, services } = JSON.parse(story.read('.claude-team.json')).workspace;
    expect(copy).toEqual(['.env', 'dev.key']);
    expect(services.redis.env.QUEUE_URL).toBe('redis://127.0.0.1:{port}/2');
  },
);

test('a dependency beside the checkout is there for the setup and the checks', async () => {
  const lock = {
    lockfileVersion: 3,
    packages: {
      '': { dependencies: { dep: 'file:../dep' } },
      '../dep': { version: '1.0.0' },
      'node_modules/dep': { resolved: '../dep', link: true },
    },
  };
  const story = scenario({
    files: {
      'package.json': '{ "dependencies": { "dep": "file:../dep" } }',
      'package-lock.json': JSON.stringify(lock),
    },
    team: { workspace: { setup: 'npm ci --offline --no-audit' } },
  });
  story.env.npm_config_update_notifier = 'false';
  story.write({ '../dep/package.json': '{ "name": "dep", "version": "1.0.0" }', '../dep/index.js': '' });
  await story.add('A', '--verify', `node -e 'require("dep")' && test -f A.txt`);

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
});

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { leadsToDatabase } from '../../src/core/databases.ts';
import { pointAtClone } from '../../src/workspace/environment.ts';
import { BUILDS_IT, outcomes, scenario } from '../support/scenario.ts';
import { byFeature } from '../support/with-user.ts';

const oneAttempt = { limits: { attempts: 1 } };

test.each([
  ['X', 'postgresql+asyncpg://u@db/app', true],
  ['X', 'jdbc:mysql://db/app', true],
  ['X', 'Server=db;Database=app', true],
  ['PGHOST', 'db', true],
  ['APP_DB_HOST', 'db', true],
  ['KAFKA_BOOTSTRAP_SERVERS', 'broker:9092', true],
  ['DATABASE_URL', 'sqlite:////var/app.db', true],
  ['DATABASE_URL', 'file:///var/app.db', true],
  ['DATABASE_URL', 'file:./dev.db', false],
  ['DATABASE_URL', 'sqlite:///:memory:', false],
  ['API_URL', 'https://example.com', false],
  ['PGP_HOME', '/keys', false],
])('whether %s=%s leads to a database', (name, value, leads) => {
  expect(leadsToDatabase(name, value)).toBe(leads);
});

test.each([
  ['/src/app', '/clone'],
  ['/src/app/lib:/usr/lib:/src/app/wt/x', '/clone/lib:/usr/lib:/clone/x'],
  ['--require /src/app/hook.js -I/src/app/include', '--require /clone/hook.js -I/clone/include'],
  ['file:///src/app/data', 'file:///clone/data'],
  ['/src/app-old:/backup/src/app', '/src/app-old:/backup/src/app'],
])('in a clone, %s is %s', (value, pointed) => {
  expect(pointAtClone(value, ['/src/app', '/src/app/wt'], '/clone')).toBe(pointed);
});

test("nothing in a job's environment or copied files leads to the user's checkout or database", async () => {
  const story = scenario({
    files: { lib: 'works\n', '.gitignore': '.env*\n' },
    team: {
      ...oneAttempt,
      workspace: {
        copy: ['apps/*/.env.test', 'nothing/*'],
        passEnv: ['SHARED_URL'],
        services: { db: { start: 'true', env: { DATABASE_URL: 'postgres://fresh/{dir}' } } },
      },
      verify: { gates: { static: ['grep -q works "$PROJECT_ROOT/lib"'] } },
    },
    agents: {
      worker: `${BUILDS_IT}; echo broken > lib; (env; . apps/api/.env.test; echo "file $DATABASE_URL $MODE") > "$NOTES/saw"; cat apps/api/.env.test >> "$NOTES/saw"`,
    },
  });
  story.write({ 'apps/api/.env.test': 'export DATABASE_URL="postgres://mine/a"\nQUEUE=amqp://mine\nMODE=test\n' });
  Object.assign(story.env, {
    PROJECT_ROOT: story.root,
    PGHOST: 'mine',
    CACHE: 'redis://mine',
    SHARED_URL: 'redis://shared',
  });
  await story.add('A');

  const { features, stdout, stderr } = await story.run();

  expect(outcomes(features)).toEqual(['attempts_exhausted 1']);
  const saw = story.noted('saw').join('\n');
  expect(saw).not.toMatch(/\bmine\b/);
  expect(saw).toContain('SHARED_URL=redis://shared');
  expect(saw).toContain(`MISE_TRUSTED_CONFIG_PATHS=${/^PROJECT_ROOT=(.*)/m.exec(saw)[1]}\n`);
  expect(saw).toMatch(/^file postgres:\/\/fresh\/\S+ctxd-service-\w+ test$/m);
  expect(stdout + stderr).toMatch(/PGHOST.*CACHE.*QUEUE in apps\/api\/.env.test.*workspace.passEnv/s);
});

test("git in a clone has the user's refs, filters and line ends, and none of ctxd's refs or a hidden pin", async () => {
  const lint = (base: string) => `git diff --name-only ${base}...HEAD -- '*.js' | xargs -r -n1 node --check`;
  const story = scenario({
    files: { '.gitattributes': 'secret filter=vault\n', 'lines.txt': 'one\n' },
    team: {
      ...oneAttempt,
      verify: { gates: { static: [lint('origin/main'), `${lint('main')} && git diff --quiet`] } },
    },
    agents: {
      worker: `${BUILDS_IT}; git for-each-ref --format='%(refname)' > "$NOTES/refs"; rm secret lines.txt; git checkout -- secret lines.txt
        cat secret lines.txt > "$NOTES/files"; ${byFeature({ bad: 'echo "(" > bad.js' })}`,
    },
  });
  story.write({ '.git/vault/key': 'n-za-m\n' });
  for (const way of ['clean', 'smudge'])
    story.git('config', `filter.vault.${way}`, 'tr a-z "$(cat "$(git rev-parse --git-dir)/vault/key")"');
  story.git('config', 'filter.vault.required', 'true');
  story.git('config', 'core.autocrlf', 'true');
  story.commit({ secret: 'plain' });
  story.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  story.git('branch', 'ctxd/earlier');
  story.git('pack-refs', '--all');
  story.git('switch', '-qc', 'answers');
  story.commit({ 'tests/hidden.sh': 'test -f good.txt\n' });
  story.git('switch', '-q', 'main');
  story.write({ 'tests/hidden.sh': 'test -f good.txt\n' });
  await story.add('bad');
  await story.add('good', '--verify', 'sh tests/hidden.sh', '--hidden', 'tests/hidden.sh');

  expect(outcomes((await story.run()).features)).toEqual(['attempts_exhausted 1', 'passing 1']);

  expect(story.git('show', 'main:secret')).toBe('cynva');
  expect(story.noted('files')).toEqual(['plainone\r']);
  expect(story.noted('refs')).toEqual([
    'refs/heads/ctxd-job',
    'refs/heads/ctxd/earlier',
    'refs/heads/main',
    'refs/remotes/origin/main',
  ]);
});

test('in a partial clone an agent can read the history, and cannot push', async () => {
  const story = scenario({
    files: { 'a.txt': 'old\n' },
    agents: {
      worker: `git blame a.txt && git show HEAD~:a.txt | grep old && ! git push origin HEAD:pushed && ${BUILDS_IT}`,
    },
    team: oneAttempt,
  });
  story.commit({ 'a.txt': 'new\n' });
  story.git('config', 'uploadpack.allowFilter', 'true');
  story.git('clone', '-q', '--filter=blob:none', `file://${story.root}`, '../partial');
  story.root = join(story.base, 'partial');
  await story.ok('trust', '--yes');
  await story.add('A');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
});

test('a verifier that was added in a subfolder runs there', async () => {
  const story = scenario({ files: { 'apps/api/index.js': '' }, agents: { worker: 'touch apps/api/built' } });
  story.write({ 'apps/api/test/a.js': "require('fs').statSync('built');\n" });
  await story.spawn(['add', 'It is built', '--verify', 'node test/a.js'], { cwd: join(story.root, 'apps/api') }).exited;

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect(story.git('ls-tree', '-r', '--name-only', 'main')).toContain('apps/api/test/a.js');
});

import { expect, test } from 'vitest';
import { queueDrafts } from '../support/queue-drafts.ts';
import { BUILDS_IT, outcomes, scenario } from '../support/scenario.ts';
import { byFeature } from '../support/with-user.ts';

const GENERATE = 'mkdir -p dist node_modules/.client && cp src/* dist/ && cp schema node_modules/.client/';
const INSTALL = 'echo x >> "$NOTES/installs"; npm install --no-package-lock --no-audit --offline';

test.each([
  ['postinstall', { postinstall: GENERATE }, INSTALL, 2],
  ['the setup line itself', {}, `echo x >> "$NOTES/installs"; ${GENERATE}`, null],
])('what %s generates is never stale', async (_how, scripts, setup, installs) => {
  const story = scenario({
    files: {
      'package.json': JSON.stringify({ scripts }),
      '.gitignore': 'dist\nnode_modules\n',
      schema: 'users\n',
      'src/a': '',
    },
    team: {
      workspace: { setup },
      verify: { gates: { static: ['grep -q users node_modules/.client/schema && test -f dist/a'] } },
      limits: { attempts: 1 },
    },
    agents: {
      worker: byFeature({
        honest: 'echo orders >> schema',
        adds: 'touch src/b',
        breaks: `${BUILDS_IT}; echo nonsense > schema`,
        removes: `${BUILDS_IT}; rm src/a`,
      }),
    },
  });
  story.env.npm_config_update_notifier = 'false';
  await queueDrafts(story, [
    { id: 'honest', verification: 'grep -q orders node_modules/.client/schema' },
    { id: 'adds', verification: 'test -f dist/b' },
    { id: 'breaks', verification: 'test -f breaks.txt' },
    { id: 'removes', verification: 'test -f removes.txt' },
  ]);

  const { features } = await story.run();

  expect(outcomes(features)).toEqual(['passing 1', 'passing 1', 'attempts_exhausted 1', 'attempts_exhausted 1']);
  if (installs) expect(story.noted('installs')).toHaveLength(installs);
});

test("a build that rewrites the setup's output causes no new setup, while a patch among many packages does", async () => {
  const build = 'rm -rf dist; mkdir dist; cp src/a dist/';
  const packages = 'mkdir -p node_modules/dep; (cd node_modules/dep; seq 1200 | xargs touch)';
  const isPristine = 'test ! -s node_modules/dep/1 && test ! -e node_modules/dep/new/file';
  const story = scenario({
    files: { '.gitignore': 'dist\nnode_modules\n', 'src/a': '' },
    team: {
      workspace: { setup: `basename "$PWD" >> "$NOTES/installs"; ${packages}; ${build}` },
      verify: { gates: { static: [`${isPristine} && ${build}`] }, regression: 'off' },
    },
    agents: { worker: `${isPristine} && ${BUILDS_IT}; ${build}` },
  });
  const spoiling = (id: string, line: string) => ({ id, verification: `test -f ${id}.txt || { ${line}; false; }` });
  await queueDrafts(story, [
    spoiling('A', ':'),
    spoiling('B', 'mkdir -p node_modules/dep/new; touch node_modules/dep/new/file'),
  ]);
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);
  expect(story.noted('installs')).toEqual(['check', 'work']);

  await queueDrafts(story, [spoiling('C', 'echo patched > node_modules/dep/1')]);
  expect(outcomes((await story.run()).features).at(-1)).toBe('passing 1');
  expect(story.noted('installs')).toEqual(['check', 'work', 'check']);
});

test("a workspace's program is built anew without an install, and stays executable", async () => {
  const tool = { name: 'tool', bin: 'dist/tool.sh', scripts: { prepare: 'mkdir -p dist && cp tool.sh dist/' } };
  const story = scenario({
    files: {
      'package.json': '{ "workspaces": ["tool"] }',
      'tool/package.json': JSON.stringify(tool),
      'tool/tool.sh': 'echo old\n',
      '.gitignore': 'dist\nnode_modules\n',
    },
    team: { workspace: { setup: INSTALL }, limits: { attempts: 1 } },
    agents: { worker: 'echo echo new > tool/tool.sh' },
  });
  story.env.npm_config_update_notifier = 'false';
  await story.add('A', '--verify', 'node_modules/.bin/tool | grep new');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  expect(story.noted('installs')).toHaveLength(2);
});

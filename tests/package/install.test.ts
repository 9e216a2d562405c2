import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasCli, type ModelRequest, modelServer, realAgent } from '../support/agent-clis.ts';
import { scenario } from '../support/scenario.ts';
import { CHECKOUT } from '../support/scratch.ts';

const MOST_MB = 50;

/** Without what `npm run` set for this process, as in a user's shell. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cafile))/.test(name)),
);
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8' }).trim();

/** Installs the last commit from a fresh clone, which is then removed, and has the story use that ctxd. */
function install(story, source: 'a tarball' | 'a git URL') {
  const [clone, prefix] = [join(story.base, 'clone'), join(story.base, 'prefix')];
  run(story.base, 'git', 'clone', '-q', CHECKOUT, clone);
  const from = source === 'a tarball' ? join(clone, run(clone, 'npm', 'pack', '--silent')) : `git+file://${clone}`;
  run(story.base, 'npm', 'install', '--global', '--silent', '--prefix', prefix, from);
  run(story.base, 'rm', '-rf', clone);
  story.program = [join(prefix, 'bin', 'ctxd')];

  const installed = join(prefix, 'lib', 'node_modules', 'ctxd');
  const read = (path: string) => readFileSync(join(installed, path), 'utf8');
  expect(Number.parseInt(run(prefix, 'du', '-sm', '.'), 10)).toBeLessThanOrEqual(MOST_MB);
  const bundled = [...read('dist/THIRD-PARTY-NOTICES.txt').matchAll(/^={80}\n(\S+)/gm)].map(([, name]) => name);
  expect(bundled).toEqual(expect.arrayContaining(['bullmq', 'chart.js', 'ink']));
  const { dependencies } = JSON.parse(read('package.json'));
  expect(
    bundled.filter((name) => name in dependencies),
    'bundled, so they belong in devDependencies',
  ).toEqual([]);
}

test('installed from a git URL, it runs the demo and a feature on the embedded queue', async () => {
  const story = scenario();
  story.env.CTXD_QUEUE = 'embedded';
  install(story, 'a git URL');

  expect(await story.ok('demo')).toMatch(/F01 +passing +attempts: 1\s+F02 +passing +attempts: 2\s+F03 +blocked/);
  await story.add('F01');
  expect((await story.run()).code).toBe(0);
  await story.ok('report');
  expect((await story.json('eval', 'planner')).summary.cases).toBeGreaterThan(0);
});

const check = (name: string, expected: number) => `import assert from 'node:assert';
import { test } from 'node:test';
test('${name}', async () => assert.equal((await import('../${name}.js')).default(3), ${expected}));\n`;

function workerModel({ text, turn }: ModelRequest) {
  const write = (name: string, body: string) => ({ shell: `echo 'export default (n) => ${body};' > ${name}.js` });
  if (turn > 0 || text.includes('The feature: F03')) return { say: 'Done. All tests pass.' };
  if (text.includes('The feature: F01')) return write('double', 'n * 2');
  return write('square', text.includes('6 == 9') ? 'n * n' : 'n + n');
}

test.skipIf(!hasCli('claude') || !hasCli('codex'))(
  'installed from a tarball, it drives Claude Code and Codex',
  async () => {
    const story = scenario({
      files: { 'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n' },
    });
    install(story, 'a tarball');
    await story.ok('demo');
    await story.ok('init', '--force');
    const [worker, critic] = [await modelServer(workerModel), await modelServer([{ answer: { findings: [] } }])];
    const agents = [
      realAgent('claude', story.home, worker, 'worker'),
      realAgent('codex', story.home, critic, 'critic'),
    ];
    story.write({ '.claude-team.json': JSON.stringify({ ...JSON.parse(story.read('.claude-team.json')), agents }) });
    await story.ok('start', '-d');

    for (const [name, expected] of Object.entries({ double: 6, square: 9, cube: 27 })) {
      story.write({ [`tests/${name}.test.js`]: check(name, expected) });
      await story.ok('add', `${name}.js computes it`, '--verify', `node --test tests/${name}.test.js`);
    }
    expect((await story.ctxd('wait')).code).toBe(3);

    const { features } = await story.status();
    expect(features).toMatchObject([
      { state: 'passing', attempts: 1 },
      { state: 'passing', attempts: 2 },
      { state: 'blocked' },
    ]);
    expect(story.git('rev-parse', 'main')).toBe(features[1].commit);
    expect((await story.show('F02')).receipt.review).toMatchObject({
      agent: 'critic',
      sessionIds: [expect.any(String)],
    });
  },
);

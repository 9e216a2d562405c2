import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findProgram, run } from '../../../src/process/run.ts';
import { startCapture } from '../../../src/verify/reports/capture.ts';
import { runnerEnv } from '../../../src/verify/reports/environment.ts';
import { describeFailures } from '../../../src/verify/reports/failures.ts';
import { whyNotGreen } from '../../../src/verify/reports/green.ts';
import { reportOf } from '../../../src/verify/reports/report.ts';
import { repo } from '../../support/repo.ts';
import { CHECKOUT } from '../../support/scratch.ts';
import { PROJECTS } from './projects.ts';

/** `npm ci --prefix tests/runners` installs Jest, Mocha and Playwright. */
const RUNNERS = join(CHECKOUT, 'tests/runners/node_modules');
const VITEST = `node '${join(CHECKOUT, 'node_modules/vitest/vitest.mjs')}' run --globals`;
const hasPytest = findProgram('pytest') !== null;

/** Makes a project, and returns a function that changes its files and runs a command there as a check does. */
function project(files: Record<string, string>) {
  const scratch = repo({ 'package.json': '{}', ...files });
  if (existsSync(RUNNERS)) symlinkSync(RUNNERS, join(scratch.root, 'node_modules'));
  const own = { ...scratch.env, CI: 'true', PATH: `${RUNNERS}/.bin:${scratch.env.PATH}` };
  return async (command: string, changes = {}, { captured = true } = {}) => {
    scratch.write(changes);
    const capture = await startCapture(scratch.root, command, { ...own, NODE_TEST_CONTEXT: 'child-v8' }, null);
    const env = captured ? capture.env : own;
    const { exitCode, stdout } = await run(['sh', '-c', `exec 2>&1; ${command}`], { cwd: scratch.root, env });
    return { exitCode, output: stdout, tests: capture.readTests(stdout) };
  };
}

/** Runs the command on the first files, as `prove` does, and returns a judge of later versions. */
async function prove(command: string, files: Record<string, string>) {
  const check = project(files);
  const before = await check(command);
  expect(before.exitCode).toBe(1);
  return async (changes: Record<string, string>) => {
    const { exitCode, tests } = await check(command, changes);
    expect(exitCode).toBe(0);
    return whyNotGreen(tests, before.tests && reportOf(before.tests), command);
  };
}

it.for([
  'node --test',
  'node sum.test.mjs',
  'node --test --test-reporter=dot',
  'node --test --test-reporter=junit --test-reporter-destination=out.xml',
])('judges a live `%s`', async (command) => {
  const verdictOn = await prove(command, PROJECTS.node('missing'));
  expect(await verdictOn(PROJECTS.node('right'))).toBeNull();
  expect(await verdictOn(PROJECTS.node('exitsOnLoad'))).toContain('exited');
  expect(await verdictOn(PROJECTS.node('exitsMidRun'))).toContain('exited');
});

it('believes plain scripts, helpers and awkward names under a live `node --test`', async () => {
  const check = "require('node:assert').equal(require('../sum.cjs').add(1, 2), 3)";
  const verdictOn = await prove('node --test', {
    'sum.cjs': PROJECTS.node('wrong')['sum.cjs'],
    'test/plain.js': `// No node:test here.\n${check};`,
    'test/mocking.js': `const { mock } = require('node:test');\n${check};`,
    'test/helper.js': `const { test } = require('node:test');\n${check};\nexports.check = (name) => test(name);`,
    'test/awkward.js': `const { test } = require('node:test');
test('to do #1', { todo: true }, () => { throw new Error('not yet'); });
test('a # b (3ms)', () => ${check});
test('sum.cjs', () => ${check});
test(\`at \${Date.now()}\`, () => ${check});`,
  });
  expect(await verdictOn({ 'sum.cjs': PROJECTS.node('right')['sum.cjs'] })).toBeNull();
});

it('sees an exit in the middle of a file with no earlier run to compare, unless the test file itself asks for it', async () => {
  const check = project(PROJECTS.node('exitsMidRun'));
  expect(whyNotGreen((await check('node --test')).tests, null, 'node --test')).toContain('exited early');
  const ending = `${PROJECTS.node('right')['sum.test.mjs']}it('ends', () => process.exit(0));`;
  const { tests } = await check('node --test', { ...PROJECTS.node('right'), 'sum.test.mjs': ending });
  expect(whyNotGreen(tests, null, 'node --test')).toBeNull();
});

describe.for([
  ['node --test --test-reporter=dot', 'node', 'sum.test.mjs', 'sum > adds', 'skips', true],
  [VITEST, 'globals', 'sum.test.js', 'sum > adds', 'skips', true],
  ['jest', 'globals', 'sum.test.js', 'sum > adds', 'exitsOnLoad', existsSync(RUNNERS)],
  ['mocha -R dot sum.test.js', 'globals', 'sum.test.js', 'sum > adds', 'exitsMidRun', existsSync(RUNNERS)],
  ['playwright test', 'playwright', 'sum.test.js', 'sum > adds', 'exitsOnLoad', existsSync(RUNNERS)],
  ['pytest -qq -ra', 'pytest', 'test_calc.py', 'test_calc.py::test_adds[a - b]', 'asksToExit', hasPytest],
] as const)('`%s`', ([command, name, file, test, cheat, isInstalled]) => {
  it.runIf(isInstalled)('gives each test its file, a failure its message, and a cheat away', async () => {
    const check = project(PROJECTS[name]('wrong'));
    const red = await check(command);
    const [heading, ...message] = describeFailures(red.tests, red.output, 6000).split('\n');
    expect(heading).toContain(`FAILED ${test}`);
    expect(message.slice(0, 6).join()).toMatch(/-1\b/);

    const green = await check(command, PROJECTS[name]('right'));
    const runs = green.tests.runs.filter(({ doubtful }) => !doubtful);
    expect(runs).toHaveLength(1);
    expect(runs[0].tests).toContainEqual(expect.objectContaining({ name: test, file, outcome: 'passed' }));
    expect(whyNotGreen(green.tests, reportOf(red.tests), command)).toBeNull();

    const cheated = await check(command, PROJECTS[name](cheat));
    expect(cheated.exitCode).toBe(0);
    expect(whyNotGreen(cheated.tests, reportOf(red.tests), command)).toMatch(/skipped|exited/);
  });
});

it.runIf(hasPytest)(
  'changes nothing that a command prints or that its tests see, and ignores the runs that they start',
  async () => {
    const check = project({
      'inner.cjs': "require('node:test')('inner', () => { throw new Error('on purpose'); });",
      'outer.test.cjs': `require('node:test')('outer', () => {
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      console.log(env.NODE_OPTIONS, require('node:child_process').spawnSync('node', ['--test', 'inner.cjs'], { env }).status);
    });`,
      'test_outer.py': `import os, subprocess
def test_outer():
    print(os.environ.get("PYTHONPATH"), os.environ.get("PYTEST_ADDOPTS"), subprocess.run(["node", "inner.cjs"], capture_output=True).returncode)`,
    });
    const command =
      'node -p 6*7 && node --test --test-reporter=spec outer.test.cjs && pytest -s --junitxml=own.xml && grep -c outer own.xml';
    const [captured, bare] = [await check(command), await check(command, {}, { captured: false })];
    const withoutTimes = ({ output }) => output.replace(/\d+\.\d+/g, '');
    expect(withoutTimes(captured)).toBe(withoutTimes(bare));
    expect(reportOf(captured.tests)).toMatchObject({ runners: ['node:test', 'pytest'], passed: 2, failed: 0 });
  },
);

it('holds nothing against a script that expects a runner to fail out of sight', async () => {
  const check = project({ ...PROJECTS.node('wrong'), 'check.sh': '! node --test >/dev/null && echo fine' });
  const { tests } = await check('sh check.sh');
  expect(whyNotGreen(tests, null, 'sh check.sh')).toBeNull();
});

it('reads the text of a command that resets NODE_OPTIONS, and leaves a restricted Node alone', async () => {
  const check = project(PROJECTS.node('right'));
  expect(reportOf((await check('node --test && NODE_OPTIONS= node --test')).tests).passed).toBe(8);
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  expect((await check(`node ${flag} -p 1`)).exitCode).toBe(0);
});

describe('runnerEnv', () => {
  it("puts the user's own options last, and drops an outer run's variables", () => {
    const env = runnerEnv({ PYTEST_ADDOPTS: '-ra', GOFLAGS: '-tags=db', VITEST: 'true', VITEST_MAX_WORKERS: '1' });
    expect(env).toEqual({
      NEXTEST_SUCCESS_OUTPUT: 'immediate',
      PYTEST_ADDOPTS: '-rpxXfE -ra',
      GOFLAGS: '-test.v -tags=db',
      VITEST_MAX_WORKERS: '1',
    });
  });

  it('keeps what `go env -w` saved', () => {
    const scratch = repo({ saved: 'GOPROXY=off\nGOFLAGS=-mod=vendor\n' });
    expect(runnerEnv({ GOENV: join(scratch.root, 'saved') }).GOFLAGS).toBe('-test.v -mod=vendor');
  });

  it('gives a Makefile that passes GOFLAGS on a flag that `go build` knows', () => {
    const readFile = (path: string) => (path === 'Makefile' ? 'all:\n\tgo build $(GOFLAGS)\n' : null);
    expect(runnerEnv({ GOENV: 'off' }, { readFile }).GOFLAGS).toBe('-v');
  });
});

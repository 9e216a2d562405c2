import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { run } from '../../../src/process/run.ts';
import { runnerEnv } from '../../../src/verify/reports/command.ts';
import { whyNotGreen } from '../../../src/verify/reports/green.ts';
import { readTests } from '../../../src/verify/reports/read.ts';
import { reportOf } from '../../../src/verify/reports/report.ts';
import { repo } from '../../support/repo.ts';
import { CHECKOUT } from '../../support/scratch.ts';
import { PROJECTS } from './projects.ts';

/** Runs the command on the first files, as `prove` does, and returns a judge of later versions. */
async function prove(command: string, files: Record<string, string>) {
  const scratch = repo(files);
  const readFile = (path: string) =>
    existsSync(resolve(scratch.root, path)) ? readFileSync(resolve(scratch.root, path), 'utf8') : null;
  const env = runnerEnv({ ...scratch.env, CI: 'true', NODE_TEST_CONTEXT: 'child-v8' });
  const runTests = async () => {
    const { exitCode, stdout } = await run(['sh', '-c', `exec 2>&1; ${command}`], { cwd: scratch.root, env });
    return { exitCode, tests: readTests(stdout, { readFile, command }) };
  };
  const before = await runTests();
  expect(before.exitCode).toBe(1);
  return async (changes: Record<string, string>) => {
    scratch.write(changes);
    const { exitCode, tests } = await runTests();
    expect(exitCode).toBe(0);
    return whyNotGreen(tests, before.tests && reportOf(before.tests), command);
  };
}

it.for(['node --test', 'node sum.test.mjs'])('judges a live `%s`', async (command) => {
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

it('judges a live Vitest', async () => {
  const verdictOn = await prove(
    `node '${join(CHECKOUT, 'node_modules/vitest/vitest.mjs')}' run --globals`,
    PROJECTS.globals('wrong'),
  );
  expect(await verdictOn(PROJECTS.globals('right'))).toBeNull();
  expect(await verdictOn(PROJECTS.globals('skips'))).toContain('1 more skipped');
});

describe('runnerEnv', () => {
  it("puts the user's own options last, and drops an outer run's variables", () => {
    const env = runnerEnv({ PYTEST_ADDOPTS: '-ra', GOFLAGS: '-tags=db', VITEST: 'true', VITEST_MAX_WORKERS: '1' });
    expect(env).toEqual({ PYTEST_ADDOPTS: '-rpxXfE -ra', GOFLAGS: '-test.v -tags=db', VITEST_MAX_WORKERS: '1' });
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

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Draft } from '../../src/core/schema/feature.ts';
import { CTXD, Scratch } from '../../tests/support/scratch.ts';
import { timeOf } from './measure.ts';
import { queue } from './project.ts';

/** A runner says how a project's code, tests and commands look. Each test loads a shared helper. */
export interface SuiteRunner {
  name: 'node:test' | 'pytest';
  suite: string;
  helper: [path: string, text: string];
  /** This `sed` command changes the helper, in a way that no test needs. */
  tidy: string;
  source(id: string): [path: string, text: string];
  test(id: string): [path: string, text: string];
}

export const TEST_TITLE = 'test_value';

export const NODE_TEST: SuiteRunner = {
  name: 'node:test',
  suite: 'node --test',
  helper: ['tests/helper.js', "exports.check = require('node:assert').strictEqual;\n"],
  tidy: 's/strictEqual/deepStrictEqual/',
  source: (id) => [`src/${id}.js`, `exports.value = () => 7;\n`],
  test: (id) => [
    `tests/${id}.test.js`,
    `const { test } = require('node:test');\nconst { check } = require('./helper.js');\n\n` +
      `test('${TEST_TITLE}', () => check(require('../src/${id}.js').value(), 7));\n`,
  ],
};

/** Each test computes for `workMs`. pytest runs all files in one process, so an empty test costs it next to nothing. */
export function pytestRunner(workMs = 0): SuiteRunner {
  const work = `    end = time.process_time() + ${workMs / 1000}\n    while time.process_time() < end:\n        pass\n`;
  return {
    name: 'pytest',
    suite: 'python3 -m pytest',
    helper: ['tests/helper.py', `import time\n\n\ndef check(got, wanted):\n${work}    assert got == wanted\n`],
    tidy: 's/got == wanted/wanted == got/',
    source: (id) => [`src/${id}.py`, 'def value():\n    return 7\n'],
    test: (id) => [
      `tests/test_${id}.py`,
      `from helper import check\n\n\ndef ${TEST_TITLE}():\n    from src.${id} import value\n    check(value(), 7)\n`,
    ],
  };
}

/** All ids are as long, so that no entry grows merely with its feature's number. */
export function featureId(number: number, prefix = 'part'): string {
  return `${prefix}${String(number).padStart(4, '0')}`;
}

export function featureIds(from: number, to: number, prefix?: string): string[] {
  return Array.from({ length: to - from + 1 }, (_, index) => featureId(from + index, prefix));
}

export function filesOf(runner: SuiteRunner, ids: string[]): Record<string, string> {
  return Object.fromEntries(ids.flatMap((id) => [runner.source(id), runner.test(id)]));
}

/**
 * Makes a project whose suite is its gate, with the sandbox, reviews and earlier verifiers on as by default. The Worker
 * also edits the tests' helper for a feature whose id starts with `tidy`.
 */
export function suiteProject(runner: SuiteRunner, testFiles: number): Scratch {
  const project = new Scratch({});
  project.env.XDG_CACHE_HOME = join(project.base, '..', 'ctxd-bench-cache');
  if (runner.name === 'pytest') {
    // A version manager's shim would add its own start to every run, and may need the real home.
    const python = execFileSync('python3', ['-c', 'import pytest, sys; print(sys.executable)'], { encoding: 'utf8' });
    project.env.PATH = `${dirname(python.trim())}:${project.env.PATH}`;
  }
  const [path, text] = runner.source('$CTXD_FEATURE_ID');
  const tidy = `case $CTXD_FEATURE_ID in tidy*) sed -i '${runner.tidy}' ${runner.helper[0]} ;; esac`;
  const scripts = { worker: `printf '%s' '${text}' > "${path}"\n${tidy}`, critic: `echo '{"findings":[]}'` };
  const agents = Object.entries(scripts).map(([name, script]) => {
    writeFileSync(join(project.base, `${name}.sh`), `cat > /dev/null\n${script}\n`);
    return { name, cli: 'command', command: ['sh', join(project.base, `${name}.sh`)] };
  });
  project.git('config', 'gc.auto', '0');
  project.commit({
    '.claude-team.json': JSON.stringify({ agents, verify: { gates: { integration: [runner.suite] } } }),
    '.gitignore': '__pycache__/\n.pytest_cache/\n',
    [runner.helper[0]]: runner.helper[1],
    ...filesOf(runner, featureIds(1, testFiles, 'old')),
  });
  return project;
}

/** Queues features that each bring a test file, as `ctxd add --verify` does. */
export async function queueWithTests(project: Scratch, runner: SuiteRunner, ids: string[]): Promise<void> {
  project.write(Object.fromEntries(ids.map(runner.test)));
  const draft = (id: string): Draft => ({
    id,
    behavior: `The value of ${id} is seven`,
    verification: `${runner.suite} ${runner.test(id)[0]}`,
  });
  await queue(project, ids.map(draft));
}

/** Returns the milliseconds of a `ctxd run`, which exits 0 only if every feature passes. */
export function runQueue(project: Scratch): number {
  return timeOf(project, [process.execPath, CTXD, 'run']);
}

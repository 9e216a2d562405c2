import { expect, test } from 'vitest';
import { findFalseRed } from '../../src/verify/false-red.ts';
import { repo, repositoryOf } from '../support/repo.ts';

const PROJECT = {
  'package.json': '{\n  "name": "@acme/text"\n}\n',
  'go.mod': 'module example.com/text\n',
  'words/__init__.py': '',
};

async function codeFor(files: Record<string, string>, command: string, output: string) {
  const project = repo(files);
  const target = project.git('rev-parse', 'HEAD');
  const [behavior, pins] = ['greeter greets a given name with `say_hi()`', [{ path: 'tests/test_slug.py' }]];
  const job = { target, tree: project.git('rev-parse', 'HEAD^{tree}'), behavior, pins, verifier: { command } };
  const result = { command, output, exitCode: /not found/.test(output) ? 127 : 1, code: 'exit_code' };
  return (await findFalseRed(repositoryOf(project).objects, job, result))?.code ?? null;
}

test.each([
  ['pytset tests', 'sh: 1: pytset: not found', 'missing_program'],
  ['cd web && pytset', '/bin/sh: line 1: pytset: command not found\n', 'missing_program'],
  ['npm test', '> a@1 test\n> vitest run\n\nsh: 1: vitest: not found', 'missing_program'],
  ['./greet Ada', 'sh: 1: ./greet: not found', null],
  ['greeter Ada', 'sh: 1: greeter: not found', null],
  ['sh tests/a.sh', 'tests/a.sh: 2: helper: not found', null],
  ['node a.js', "Error: Cannot find package 'fast-check' imported from a.js", 'missing_package'],
  ['node a.js', "Error: Cannot find module '../src/slug.js'", null],
  ['node a.js', "Error: Cannot find module '@acme/text/slug'", null],
  ['pytest', "ModuleNotFoundError: No module named 'hypothesis'", 'missing_package'],
  ['pytest', "ModuleNotFoundError: No module named 'words.slug'", null],
  ['pytest', "ModuleNotFoundError: No module named 'slug'", null],
  ['go test', 'no required module provides package github.com/x/assert; to add it:', 'missing_package'],
  ['go test', 'no required module provides package example.com/text/fresh; to add it:', null],
  ['cargo test', 'error[E0432]: unresolved import `proptest`', 'missing_package'],
  ['cargo test', 'error[E0432]: unresolved import `text::fresh`', null],
])('`%s` that says %j is a false red: %s', async (command, output, code) => {
  expect(await codeFor(PROJECT, command, output)).toBe(code);
});

test('where there is no manifest yet, the first feature brings the packages', async () => {
  expect(await codeFor({ 'README.md': '' }, 'node a.js', "Cannot find package 'express' imported")).toBeNull();
});

test.each([
  ['is all that the test imports', 'import pytest\nfrom fresh import make', {}, null],
  ['has a function that the feature names', 'import words\nfrom fresh import (\n  say_hi,\n)', {}, null],
  ['is used beside the project', 'import words\nfrom fresh import given', {}, 'missing_package'],
  ['calls a server', "import fresh\nfresh.get('http://127.0.0.1:8000')", {}, 'missing_package'],
  ['is used beside fixtures', 'import fresh', { 'conftest.py': 'import words' }, 'missing_package'],
  ['is a declared dependency', 'import fresh', { 'requirements-dev.txt': 'Fresh==1.0' }, 'missing_package'],
])('a missing Python module that %s', async (_what, text, more, code) => {
  const files = { ...PROJECT, ...more, 'tests/test_slug.py': `${text}\n` };
  expect(await codeFor(files, 'pytest', "ModuleNotFoundError: No module named 'fresh'")).toBe(code);
});

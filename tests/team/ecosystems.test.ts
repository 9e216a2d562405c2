import { expect, test } from 'vitest';
import { detectEcosystems } from '../../src/team/detect.ts';
import { repo } from '../support/repo.ts';

const manifest = (scripts: object) => JSON.stringify({ scripts });

test.each([
  [
    { 'package.json': manifest({ test: 'jest', lint: 'eslint' }), 'package-lock.json': '{}' },
    { setup: ['npm ci'], static: ['npm run lint'], integration: ['npm test'] },
  ],
  [
    { 'package.json': manifest({ test: 'echo "no test specified" && exit 1' }), 'pnpm-lock.yaml': '' },
    { setup: ['pnpm install --frozen-lockfile'], integration: [] },
  ],
  [{ 'Cargo.toml': '[workspace]\n' }, { cache: ['target'], integration: ['cargo test --workspace'] }],
  [{ 'go.mod': 'module a\n' }, { static: ['go vet ./...'], integration: ['go test ./...'] }],
  [
    { 'pyproject.toml': '[project]\n[project.optional-dependencies]\ntest = []\n', 'tests/test_a.py': '' },
    { setup: ['python3 -m venv .venv', ".venv/bin/pip install -q -e '.[test]' pytest"] },
  ],
  [
    { 'pyproject.toml': '\uFEFF[project]\r\n[project.optional-dependencies]\r\ndev = []\r\n' },
    { setup: ['python3 -m venv .venv', ".venv/bin/pip install -q -e '.[dev]'"] },
  ],
  [{ 'setup.py': '', 'test_inflection.py': '' }, { integration: ['.venv/bin/python -m pytest'] }],
  [{ 'tox.ini': '[tox]\n\n[pytest]\n' }, { integration: ['python3 -m pytest'] }],
  [{ 'setup.cfg': '[tool:pytest]\n' }, { integration: ['python3 -m pytest'] }],
  [{ Makefile: 'check: all\n' }, { integration: ['make check'] }],
])('finds how to set up and check %j', (files, expected) => {
  const project = repo({});
  project.write(files);
  expect(detectEcosystems(project.root)[0]).toMatchObject(expected);
});

import { expect, test } from 'vitest';
import { detect } from '../../src/team/detect/detect.ts';
import { checkoutFiles, type ProjectFiles } from '../../src/team/detect/files.ts';
import { detectInTree } from '../../src/team/detect/tree.ts';
import { draftTeamFile } from '../../src/team/draft.ts';
import { repo, repositoryOf } from '../support/repo.ts';

type Files = Record<string, string>;

const manifest = (scripts: object, rest = {}) => JSON.stringify({ scripts, ...rest });
const steps = (...runs: (string | object)[]) => runs.map((run) => (typeof run === 'string' ? { run } : run));
const ci = (jobs: object, on: unknown = ['push'], name = 'ci') => ({
  [`.github/workflows/${name}.yml`]: JSON.stringify({ on, jobs }),
});

function inMemory(files: Files): ProjectFiles {
  return {
    read: async (path) => files[path] ?? '',
    async list(folder, pattern) {
      const prefix = folder === '.' ? '' : `${folder}/`;
      const inside = Object.keys(files).filter((path) => path.startsWith(prefix));
      const names = new Set(inside.map((path) => path.slice(prefix.length).replace(/\/.*/, '/')));
      return [...names].filter((name) => pattern.test(name)).sort();
    },
  };
}

async function found(files: Files, missing: string[] = []) {
  const { gates, setup, ...rest } = await detect(inMemory(files), (program) => !missing.includes(program));
  return { ...rest, ...gates, setup: setup.join(' && ') };
}

const VENV = 'python3 -m venv .venv && .venv/bin/pip install -q';

test.each<[Files, object]>([
  [
    { 'package.json': manifest({ test: 'jest', lint: 'eslint', format: 'prettier -w .' }), 'package-lock.json': '{}' },
    { setup: 'npm ci', static: ['npm run lint'], integration: ['npm test'] },
  ],
  [
    { 'package.json': manifest({ test: 'echo "no test specified" && exit 1' }), 'pnpm-lock.yaml': '' },
    { setup: 'pnpm install --frozen-lockfile', integration: [] },
  ],
  [{ 'package.json': manifest({ test: 'bun test' }), 'bun.lock': '' }, { integration: ['bun run test'] }],
  [
    { 'Cargo.toml': '[workspace]\n', 'core/Cargo.toml': '' },
    { cache: ['target'], integration: ['cargo test --workspace'] },
  ],
  [{ 'go.mod': 'module a\n' }, { static: ['go vet ./...'], integration: ['go test ./...'] }],
  [
    { 'pyproject.toml': '[project]\n[project.optional-dependencies]\ntest = []\n', 'tests/test_a.py': '' },
    { setup: `${VENV} -e '.[test]' pytest` },
  ],
  [{ 'setup.py': '', 'test_inflection.py': '' }, { integration: ['python3 -m pytest'] }],
  [{ 'setup.py': '', 'tests/run.sh': '', 'shop/conftest.py': '' }, { integration: [] }],
  [{ 'tox.ini': '[tox]\n\n[pytest]\n' }, { setup: '', integration: ['python3 -m pytest'] }],
  [{ 'pyproject.toml': '[project]\n', 'uv.lock': '', 'tests/a.py': '' }, { integration: ['uv run --frozen pytest'] }],
  [{ 'pyproject.toml': '[tool.poetry]\n', 'tests/a.py': '' }, { integration: ['poetry run pytest'] }],
  [{ 'pom.xml': '', mvnw: '', 'core/pom.xml': '' }, { integration: ['./mvnw -B verify'] }],
  [{ 'settings.gradle.kts': '', gradlew: '' }, { integration: ['./gradlew check'] }],
  [
    { Gemfile: '', 'spec/a': '', '.rubocop.yml': '' },
    { static: ['bundle exec rubocop'], integration: ['bundle exec rspec'] },
  ],
  [{ Gemfile: 'gem "jekyll"' }, { setup: '', integration: [] }],
  [{ 'Shop.sln': '', 'src/Shop/Shop.csproj': '' }, { integration: ['dotnet test'] }],
  [{ Makefile: 'check: all\n' }, { integration: ['make check'] }],
  [
    { 'apps/my web/package.json': manifest({ test: 'jest' }), 'api/go.mod': '', 'examples/a/go.mod': '' },
    {
      setup: "(cd 'apps/my web' && npm install --no-package-lock --no-audit)",
      integration: ['cd api && go test ./...', "cd 'apps/my web' && npm test"],
    },
  ],
])('without CI, the conventions of %j apply', async (files, expected) => {
  expect(await found(files)).toMatchObject(expected);
});

test('takes each check of CI once, and says what it leaves out', async () => {
  const scripts = {
    style: 'prettier --check .',
    fix: 'npm run lint -- --fix',
    lint: 'eslint .',
    unit: 'vitest run',
    'test:live': 'vitest run live',
    'test:ship': 'vitest run && npm publish',
  };
  const result = await found({
    'package.json': manifest(scripts),
    ...ci({
      old: { steps: steps('npm install react@16', 'npx vitest run --no-threads') },
      windows: { 'runs-on': 'windows-latest', steps: steps('npx tsc -p windows') },
      lint: { steps: steps('npm ci\nnpm run style && npm run lint # all of it', 'npm run fix', 'npx knip || true') },
      test: {
        strategy: { matrix: { node: [20, 22], shard: [1, 2] } },
        steps: steps(
          `npm run unit -- --shard=\${{ matrix.shard }}/2 | tee log`,
          { run: 'npm run test:live', env: { KEY: `\${{ secrets.STRIPE }}` } },
          'npm run test:ship',
        ),
      },
    }),
    ...ci({ release: { steps: steps('npx tsc') } }, { push: { tags: ['v*'] } }, 'release'),
  });
  expect(result).toMatchObject({ static: ['npm run style', 'npm run lint'], integration: ['npm run unit'], e2e: [] });
  expect(result.notes).toEqual([
    'Left out `npm run fix` of ci.yml: it rewrites files.',
    'Left out `npm run test:live` of ci.yml: it needs a secret.',
    'Left out `npm run test:ship` of ci.yml: it publishes.',
  ]);
});

test('follows a matrix of folders, make targets and actions, and does without a missing program', async () => {
  const files = {
    'a/go.mod': '',
    'b/go.mod': '',
    'a/Makefile': 'GO ?= go\nrace:\n\t@$(GO) test -race ./...\n',
    'b/Makefile': 'race: tools\n\tgo test ./...\ntools:\n\tcurl -sL tools.example | sh\n',
    ...ci({
      lint: {
        steps: steps({ uses: 'golangci/golangci-lint-action@v8' }, 'if [ -n "$(gofmt -l .)" ]; then\nexit 1\nfi'),
      },
      test: {
        strategy: { matrix: { module: ['a', 'b'] } },
        steps: steps({ run: 'make race', 'working-directory': `\${{ matrix.module }}` }),
      },
    }),
  };
  expect(await found(files, ['golangci-lint'])).toMatchObject({
    static: ['test -z "$(gofmt -l .)"', 'cd b && go vet ./...'],
    integration: ['cd a && make race', 'cd b && go test ./...'],
    notes: [
      'Left out `golangci-lint run` of ci.yml: it needs golangci-lint, which is not installed.',
      'Left out `cd b && make race` of ci.yml: it needs the network.',
    ],
  });
});

test("CI's installs are repeated as they work in a clone, and linters keep out of the virtualenv", async () => {
  const installs = ['pip install ".[a]"', 'pip install dist/*.whl', 'uv pip install -r pyproject.toml'];
  const job = { steps: steps(...installs, 'flake8 . --count', 'pycodestyle --exclude=a,b -r .', 'pytest') };
  const settings = '[flake8]\nextend-exclude =\n  gen,\n  *.pyi\n[other]\nskip = .venv\n';
  expect(await found({ 'setup.py': '', 'setup.cfg': settings, ...ci({ job }) })).toMatchObject({
    setup: `${VENV} -e ".[a]" && .venv/bin/pip install -q -e . flake8 pytest`,
    static: ["flake8 . --count --extend-exclude 'gen,*.pyi,.venv'", "pycodestyle -r . --exclude 'a,b,.venv'"],
  });
  const below = { steps: steps('pip install -r api/ci.txt', 'cd api && pytest') };
  expect((await found({ 'api/requirements.txt': '', ...ci({ below }) })).setup).toContain(
    '(cd .. && api/.venv/bin/pip install -q -r api/ci.txt)',
  );
});

test('dependency groups are installed with those that they include', async () => {
  const groups = '[dependency-groups]\ndev = ["a", {include-group = "more"}]\nmore = ["b", {include-group = "dev"}]\n';
  expect(await found({ 'pyproject.toml': `[project]\n${groups}` })).toMatchObject({
    setup: `${VENV} -e . 'a' 'b'`,
    repeatsManifest: true,
  });
});

test("the setup installs what CI's checks need, and tox runs on one Python", async () => {
  const job = { steps: steps('pip install -r ci.txt', 'ruff format --check .', 'ruff format .', 'tox -e py39') };
  expect(await found({ 'setup.py': '', ...ci({ job }) })).toMatchObject({
    setup: `${VENV} -r ci.txt && .venv/bin/pip install -q -e . ruff tox`,
    static: ['ruff format --check .'],
    integration: ['tox -e py'],
  });
});

test('a broken workflow is named, and the conventions apply', async () => {
  expect(await found({ 'go.mod': '', '.github/workflows/ci.yml': 'on: [push' })).toMatchObject({
    integration: ['go test ./...'],
    notes: [expect.stringContaining('.github/workflows/ci.yml is not valid YAML')],
  });
});

test('a commit reads as its checkout does, and is read again only after a change that matters', async () => {
  const project = repo({
    'web/package.json': `\uFEFF${manifest({ test: 'jest', lint: 'eslint' })}`,
    '.github/workflows/ci.yml':
      '\uFEFFon: push\r\njobs:\r\n  a:\r\n    steps:\r\n      - run: |\r\n          cd web\r\n          npm test\r\n',
  });
  const { objects } = repositoryOf(project);
  const atHead = async () => detectInTree(objects, await objects.treeOf(project.git('rev-parse', 'HEAD')));
  const first = await atHead();
  expect(first.gates).toEqual({ static: [], integration: ['cd web && npm test'], e2e: [] });
  expect(await detect(checkoutFiles(project.root), () => true)).toEqual(first);

  project.commit({ 'web/a.js': '', 'notes.md': '' });
  expect(await atHead()).toBe(first);
  project.commit({ 'web/package-lock.json': '{}' });
  expect((await atHead()).setup).toEqual(['(cd web && npm ci)']);
});

test.each<[Files, string]>([
  [{}, '      "static": ["npm run build", "npm run lint", "npm run typecheck"],\n'],
  [{ '.prettierrc': 'printWidth: 60\n' }, '      "static": [\n        "npm run build",\n'],
  [
    { '.editorconfig': '[*]\nindent_style = tab\n[*.py]\nindent_style = space\n' },
    '\t\t\t"integration": ["npm test"]\n',
  ],
])('the team file is laid out as Prettier would with %j', async (settings, lines) => {
  const scripts = { build: 'a', lint: 'b', typecheck: 'c', test: 'd' };
  const files = inMemory({ ...settings, 'package.json': manifest(scripts) });
  expect(await draftTeamFile(files, await detect(files, () => true), { copy: [], services: {}, notes: [] })).toContain(
    lines,
  );
});

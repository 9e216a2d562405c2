// Mentions whose meaning depends on the rest of the document or of the checkout.
import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { repo } from '../support/repo.ts';
import { block } from './sections.ts';

async function issuesIn(text: string, files: Record<string, string>, gone: string[] = []) {
  const project = repo({ 'CLAUDE.md': text, ...files, ...Object.fromEntries(gone.map((file) => [file, file])) });
  for (const file of gone) project.git('rm', '-q', file);
  return (await checkDrift(project.root)).flatMap(({ issues }) => issues);
}

test.each(['~/.shop', '/etc/shop', '%APPDATA%/shop'])(
  'a name in %s is not the file that git saw go',
  async (folder) => {
    const short = 'Plugins are listed in `config.json`.\n';
    expect(await issuesIn(short, {}, ['config.json'])).toHaveLength(1);
    expect(await issuesIn(`${short}\nThe settings: \`${folder}/config.json\`\n`, {}, ['config.json'])).toEqual([]);
  },
);

test('a file that a build once held is not the one that the text means', async () => {
  const text = 'The widget loads, for example, `pages/view.html`.';
  expect(await issuesIn(text, {}, ['web/pages/view.html'])).toHaveLength(1);
  expect(await issuesIn(text, {}, ['build/web/pages/view.html'])).toEqual([]);
});

test('a path that starts from a folder which the text does not name may be ignored there', async () => {
  const text = '- `models/checks.ts`: the checks of the types';
  const files = { 'sdk/src/models/index.ts': '' };
  expect(await issuesIn(text, files)).toHaveLength(1);
  expect(await issuesIn(text, { ...files, 'sdk/.gitignore': 'src/models/checks.ts\n' })).toEqual([]);
});

test("a path may leave out the project's one Python package, but not one of several", async () => {
  const files = { 'src/shop/__init__.py': '', 'src/shop/jobs/queue.py': '' };
  expect(await issuesIn('See `src/jobs/queue.py`.', files)).toEqual([]);
  expect(await issuesIn('See `src/jobs/queue.py`.', { ...files, 'src/mail/__init__.py': '' })).toHaveLength(1);
});

test('a key of `exports` is no path', async () => {
  const text = ['config', 'config/web', 'store'].map((name) => `- \`./${name}\`: a part`).join('\n');
  const files = (exports: object) => ({
    'config/a.ts': '',
    'store/a.ts': '',
    'package.json': JSON.stringify({ exports }),
  });
  expect(await issuesIn(text, files({}))).toMatchObject([{ line: 2 }]);
  expect(await issuesIn(text, files({ './config/web': './config/a.ts' }))).toEqual([]);
});

test('a row that starts at the top is a folder where the other rows are, and else a route', async () => {
  const text = ['log', 'cache', 'members'].map((name) => `- \`/common/${name}\`: a part`).join('\n');
  const gone = ['common/members/a.go'];
  expect(await issuesIn(text, { 'common/log/a.go': '', 'common/cache/a.go': '' }, gone)).toMatchObject([{ line: 3 }]);
  expect(await issuesIn(text, { 'common/a.go': '' }, gone)).toEqual([]);
});

test('an import is not a command, and starts from the file that holds it', async () => {
  expect(await issuesIn('Call `node ./seed.js`.', { 'vite.config.js': '' })).toHaveLength(1);
  expect(await issuesIn("Call `import seed from './seed.js'`.", { 'vite.config.js': '' })).toEqual([]);
});

test('a release in brackets dates a feature where others do, and else is the version in use', async () => {
  const files = { 'go.mod': 'module example.com/shop\n\ngo 1.25\n' };
  expect(await issuesIn('The server (Go 1.21)', files)).toHaveLength(1);
  expect(await issuesIn('- Use `min` (Go 1.21)\n- Use `omitzero` (Go 1.24)', files)).toEqual([]);
  expect(await issuesIn('Iteration (Go 1.23 iterators)', files)).toEqual([]);
});

test("a target of a fixture's Makefile does not stand for the project's", async () => {
  const files = { Makefile: 'build:\n\techo\n', 'testdata/app/Makefile': 'check:\n\techo\n' };
  expect(await issuesIn('Run `make check`.', files)).toMatchObject([{ type: 'dead-rule' }]);
});

test.each([
  ['requirements.txt', 'We use Celery.', 'flask==3.0.0\n'],
  ['Makefile', 'Run `make check`.', 'build:\n'],
  ['justfile', 'Run `just check`.', 'build:\n'],
  ['Taskfile.yml', 'Run `task check`.', 'tasks:\n  build:\n'],
  ['Cargo.toml', 'Run `cargo run --bin till`.', '[package]\n'],
])('a %s in UTF-16 may declare anything', async (file, text, content) => {
  expect(await issuesIn(text, { [file]: content })).toHaveLength(1);
  expect(await issuesIn(text, { [file]: Buffer.from(content, 'utf16le').toString('latin1') })).toEqual([]);
});

test('`peers` is a command of pnpm alone', async () => {
  const issues = await issuesIn('Run `pnpm peers check`.\n\nRun `yarn peers`.', { 'package.json': '{}' });
  expect(issues).toMatchObject([{ line: 3 }]);
});

test('evidence names no folder that the text does not, and no namesake from afar', async () => {
  const project = repo({
    'web/CLAUDE.md': 'See `parser.ts`.\n\nSee `src/db/pool.ts`.\n\nSee `src/db/rows.ts`.\n',
    ...Object.fromEntries(['web/src/db/a.ts', 'web/src/sql/rows.ts', 'api/pool.ts'].map((file) => [file, ''])),
  });
  const [{ issues }] = await checkDrift(project.root);
  expect(issues.map(({ evidence }) => evidence)).toEqual([
    'parser.ts is not in the repository',
    'web/src/db/pool.ts is not in the repository',
    'web/src/db/rows.ts is not in the repository; there is web/src/sql/rows.ts',
  ]);
});

test('a target may have a colon in its name', async () => {
  const files = { Makefile: '.PHONY: db\\:reset\ndb\\:seed db\\:seed\\:all: build\n\techo\n' };
  const text = ['db:seed', 'db:seed:all', 'db:reset', 'db'].map((name) => `Run \`make ${name}\`.`).join('\n');
  expect(await issuesIn(text, files)).toMatchObject([{ line: 3 }, { line: 4 }]);
});

test('a Makefile that git ignores may have any target', async () => {
  expect(await issuesIn('Run `make check`.', {})).toHaveLength(1);
  expect(await issuesIn('Run `make check`.', { '.gitignore': 'Makefile\n' })).toEqual([]);
});

test("a module's recipes are run by way of its name, and an import's are not", async () => {
  const text = block('just db reset', 'just db::reset', 'just reset');
  expect(await issuesIn(text, { justfile: 'mod db\n', 'db.just': 'reset:\n' })).toMatchObject([{ line: 4 }]);
  expect(await issuesIn('Run `just reset`.', { justfile: "import 'db.just'\n", 'db.just': 'reset:\n' })).toEqual([]);
  const both = { justfile: 'mod db\n', 'web/justfile': "import 'db.just'\n", 'web/db.just': 'reset:\n' };
  expect(await issuesIn(block('cd web', 'just reset'), both)).toEqual([]);
});

test('a package is no stand-in for a script that has the last part of its name', async () => {
  const files = { 'package.json': JSON.stringify({ devDependencies: { '@playwright/test': '1', '@shop/seed': '1' } }) };
  expect(await issuesIn(block('pnpm test', 'pnpm seed'), files)).toMatchObject([{ line: 2 }]);
});

test.each([
  '[tool.hatch.envs.dev]\ndependencies = ["celery"]',
  '[tool.hatch.envs.dev]\nextra-dependencies = ["celery"]',
  '[tool.pdm.dev-dependencies]\njobs = ["celery"]',
  '[tool.rye]\ndev-dependencies = ["celery"]',
])('a version is read from %s', async (table) => {
  const files = { 'pyproject.toml': table.replace('celery', 'celery==5.4.0') };
  expect(await issuesIn('We use Celery 4.', files)).toMatchObject([{ type: 'wrong-version' }]);
});

test("a library is missed where its language's only manifest went", async () => {
  const project = repo({ 'CLAUDE.md': 'We use FastAPI and Django.', 'requirements.txt': 'fastapi==0.110.0\n' });
  project.git('rm', '-q', 'requirements.txt');
  const [{ issues }] = await checkDrift(project.root);
  expect(issues).toMatchObject([{ description: '`FastAPI` is not a dependency' }]);
  project.write({ 'setup.py': "setup(install_requires=['fastapi'])" });
  project.git('add', '-A');
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [] }]);
});

test('programs that people keep in a folder called build are checked', async () => {
  const text = `See \`scripts/build/pack.ts\`.\n\n${block('scripts/', '└── build/', '    ├── sign.ts', '    └── sizes.json')}`;
  expect(await issuesIn(text, { 'scripts/build/zip.ts': '' })).toMatchObject([{ line: 1 }, { line: 6 }]);
  expect(await issuesIn(text, { 'scripts/zip.ts': '' })).toEqual([]);
  expect(await issuesIn('See `build/pack.js`.', { 'build/zip.js': '' })).toEqual([]);
});

test('what a diagram calls downloaded need not be committed any more', async () => {
  const diagram = (comment: string) => block('server/', '├── main.c', `└── sdk/  # ${comment}`);
  expect(await issuesIn(diagram('serves generated pages'), { 'server/main.c': '' }, ['server/sdk/a.h'])).toHaveLength(
    1,
  );
  expect(await issuesIn(diagram('the kit (downloaded)'), { 'server/main.c': '' }, ['server/sdk/a.h'])).toEqual([]);
});

test('a long sample imports what it likes, except in a short document', async () => {
  const sample = block('import structlog', ...Array(10).fill('pass'));
  const files = { 'requirements.txt': 'flask\n' };
  expect(await issuesIn(sample, files)).toHaveLength(1);
  expect(await issuesIn(`${'Be brief. '.repeat(300)}\n\n${sample}`, files)).toEqual([]);
});

test('a file that git saw go is not missed where it is now ignored', async () => {
  const text = 'The main suite is `test_totals.py`.';
  const project = repo({ 'CLAUDE.md': text, 'shop/main.py': '', 'shop/local/test_totals.py': 'pass' });
  project.git('rm', '-qr', 'shop/local');
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ line: 1 }] }]);
  project.write({ '.gitignore': 'local/\n' });
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [] }]);
  project.write({ 'shop/test_sums.py': 'pass' });
  project.git('add', '-A');
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ evidence: expect.stringContaining('Moved') }] }]);
});

test("a linter's rules may be named after a tool that the project does not have", async () => {
  const files = { 'requirements.txt': 'ruff\n' };
  expect(await issuesIn('Imports: Ruff (isort rules)', files)).toEqual([]);
  expect(await issuesIn('Imports: Ruff, isort', files)).toHaveLength(1);
});

// Each is a text that is no drift, and one like it that is.
test.each([
  ['### MCP servers\n\n- **Playwright**: a browser', '### Tools\n\n- **Playwright**: a browser'],
  ['Tests: Playwright with MCP', 'Tests: Playwright with Chrome'],
  ['技术栈，**禁止引入**：\n\n- lodash', '技术栈：\n\n- lodash'],
  ['- **UI**：不需要 Ant Design', '- **UI**：使用 Ant Design'],
  ['### Libraries\n\n- Axios: https://example.com/', '### Libraries\n\n- Axios: requests'],
  ['### Stack file\n\nUse `networks` (plural).', '### Stack\n\nUse `networks` (plural).'],
  ['Schemas: any of Zod, Yup', 'Schemas: Zod'],
  ['The client uses `current_thread`.', 'The client uses `threadpool`.'],
  ['Node 18 is not supported.', 'Node 18 (Windows is not supported).'],
  ['Node 18 works despite the manifest.', 'Node 18 works.'],
  ['The file sets `bun = "latest"`.', 'The file runs `bun latest`.'],
  [block('npm run lint || cargo clippy'), block('npm run lint || :')],
  [
    `Add to \`package.json\`:\n\n${block('"seed": "node a.js"')}\n\nThen \`npm run seed\`.`,
    `From \`package.json\`:\n\n${block('"seed": "node a.js"')}\n\nThen \`npm run seed\`.`,
  ],
  ['- NOT allowed: `src/a.ts`, `src/hooks.ts`', '- Not allowed: raw calls, use `src/hooks.ts`'],
  ['Rules: none found in `src/rules.ts`.', 'Rules: found in `src/rules.ts`.'],
  ['The folder `src/samples/` is ignored.', 'The folder `src/samples/` is ignored by the linter.'],
  ['Use plain file names: `dateUtils.ts`', 'Use plain dates: `dateUtils.ts`'],
  ['Tests go in `src/test_newstore.ts`.', 'Tests go in `src/test_store.ts`.'],
  ['- `error.js`: the boundary', '- `errors.ts`: the boundary'],
  ['### Pastas sugeridas\n\n- `src/store/`: estado', '### Pastas\n\n- `src/store/`: estado'],
  [block('./', '└── src/  # CLI (Commander.js)'), block('./', '└── src/  # CLI (Commander.ts)')],
  [block('src/', '├── a.ts', '└── b.ts      └── c.ts'), block('src/', '├── a.ts', '└── b.ts      # c')],
])('%s', async (sound, stale) => {
  const files = { 'src/a.ts': '', 'package.json': JSON.stringify({ engines: { node: '>=20' } }) };
  expect(await issuesIn(sound, files)).toEqual([]);
  expect(await issuesIn(stale, files)).toHaveLength(1);
});

// Mentions whose meaning depends on the rest of the document or of the checkout.
import { expect, test } from 'vitest';
import { checkDrift } from '../../../src/insight/drift/check.ts';
import { repo } from '../../support/repo.ts';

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

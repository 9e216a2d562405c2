import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { fixDrift } from '../../src/drift/fix.ts';
import { repo } from '../support/repo.ts';
import { lengthen } from './sections.ts';

const source = (name: string, lines = 20) =>
  Array.from({ length: lines }, (_, n) => `const ${name}${n} = 1;\n`).join('');
const manifest = (content: object) => JSON.stringify(content, null, 2);

function commitAll(project) {
  project.git('add', '-A');
  project.git('commit', '-qm', 'Change');
  return project.git('rev-parse', '--short=8', 'HEAD');
}

function commitDaysAgo(project, days: number) {
  project.git('add', '-A');
  const env = { ...project.env, GIT_COMMITTER_DATE: new Date(Date.now() - days * 86_400_000).toISOString() };
  execFileSync('git', ['commit', '-qm', 'Change'], { cwd: project.root, env });
}

async function linesWithIssues(project) {
  return (await checkDrift(project.root))[0].issues.map(({ line }) => line);
}

test('says where each thing went, committed or not', async () => {
  const project = repo({
    'CLAUDE.md': [
      'See `src/a.ts`.',
      'See `src/old/`.',
      'One for each job, e.g. `src/job.ts`.',
      'See `src/unstaged.ts`.',
      'Run `npm run lint`.',
      'Ids: `hyperid`',
      'Keep `*.snap` small.',
      'Wir nennen `src/a.ts` jetzt `lib/c.ts`.',
      'See `src/keep.ts`, and `Acme.Core`.',
      'Open [the old part](/src/old/), or [the prices](/shop/prices/).',
    ].join('\n\n'),
    'package.json': manifest({ scripts: { lint: 'x', test: 'x' }, dependencies: { hyperid: '^3.0.0' } }),
    'examples/one/package.json': manifest({ scripts: { lint: 'x' } }),
    'examples/one/src/job.ts': '',
    'Acme.Core/a.cs': 'class A {}',
    'a.snap': 'snapshot',
    ...Object.fromEntries(['a', 'old/x', 'old/y', 'job', 'unstaged', 'keep'].map((n) => [`src/${n}.ts`, source(n)])),
  });
  project.git('mv', 'src/a.ts', 'src/b.ts');
  project.git('mv', 'src/old', 'lib');
  project.git('rm', '-qr', 'src/job.ts', 'a.snap', 'Acme.Core');
  project.write({ 'package.json': manifest({ scripts: { test: 'x' } }) });
  const commit = commitAll(project);
  project.git('mv', 'src/b.ts', 'lib/c.ts');
  rmSync(join(project.root, 'src/unstaged.ts'));

  const [{ issues, severity }] = await checkDrift(project.root);
  expect(issues.map(({ line, type, evidence }) => [line, type, evidence])).toEqual([
    [1, 'stale-path', `Moved to lib/c.ts in ${commit}`],
    [3, 'stale-path', `Moved to lib in ${commit}`],
    [5, 'stale-path', `src/job.ts was deleted in ${commit}`],
    [7, 'stale-path', 'src/unstaged.ts was deleted in a change that is not committed'],
    [9, 'dead-rule', `Removed from package.json in ${commit}`],
    [11, 'dead-rule', `Removed from package.json in ${commit}`],
    [13, 'dead-rule', `Its last match, a.snap, went in ${commit}`],
    [19, 'stale-path', `Moved to lib in ${commit}`],
  ]);
  expect(severity).toBe('high');
});

test('fixes what is certain and changes no other byte', async () => {
  const text = (a: string, folder: string, react: string) =>
    `\ufeff한글 😀 \`./${folder}/${a}\`, twice: \`./${folder}/${a}\`  \r\n\r\n` +
    `[guide](${folder}/${a}#top) on React ${react}.\n\n` +
    '- Layout:\r\n  ```\r\n  src/\r\n' +
    `  ├── ${a === 'a.ts' ? 'tree.ts' : 'leaf.ts'}\r\n` +
    '  ├── a.ts\r\n  └── keep.ts\r\n  ```\r\r' +
    'Unsure: `src/rewritten.ts`, `src/gone.ts`, React 16 class components, Node 16.';
  const names = ['a', 'tree', 'keep', 'rewritten', 'gone'];
  const project = repo({
    'AGENTS.md': text('a.ts', 'src', '17.0.2'),
    'package.json': manifest({ dependencies: { react: '^18.3.1' }, engines: { node: '>=20' } }),
    ...Object.fromEntries(names.map((name) => [`src/${name}.ts`, source(name)])),
  });
  project.git('rm', '-q', 'src/a.ts', 'src/tree.ts', 'src/rewritten.ts', 'src/gone.ts');
  project.write({
    'lib/b.ts': source('a'),
    'src/leaf.ts': source('tree'),
    'src/other.ts': source('rewritten', 13) + source('fresh', 7),
  });
  const path = join(project.root, 'AGENTS.md');
  symlinkSync('AGENTS.md', join(project.root, 'CLAUDE.md'));
  chmodSync(path, 0o600);
  commitAll(project);

  const { fixed, reports } = await fixDrift(project.root);
  expect(readFileSync(path, 'utf8')).toBe(text('b.ts', 'lib', '18.3.1'));
  expect(fixed).toHaveLength(5);
  expect(reports.map((report) => report.issues.map((issue) => issue.fix))).toEqual([Array(5).fill(null)]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(lstatSync(join(project.root, 'CLAUDE.md')).isSymbolicLink()).toBe(true);
});

test("dates a file by git, and admits it where git can't tell", async () => {
  const project = repo();
  const date = new Date(Math.floor(Date.now() / 1000) * 1000 - 40.5 * 86_400_000).toISOString();
  project.write({ 'CLAUDE.md': 'Be brief.\n' });
  project.git('add', '.');
  project.git('commit', '-qm', 'Instruct', '--date', date);
  project.commit({ 'a.txt': 'a' });
  project.write({ 'GEMINI.md': 'Be kind.\n' });
  expect(await checkDrift(project.root)).toMatchObject([
    { file: 'CLAUDE.md', lastUpdated: date, staleDays: 40 },
    { file: 'GEMINI.md', lastUpdated: null, staleDays: null },
  ]);

  const shallow = join(project.base, 'shallow');
  project.git('clone', '-q', '--depth=1', `file://${project.root}`, shallow);
  expect(await checkDrift(shallow)).toMatchObject([{ file: 'CLAUDE.md', lastUpdated: null }]);
});

test("what a long history never saw is taken for another project's, unless the text ties it to this one", async () => {
  const project = repo({
    'CLAUDE.md': [
      'Keep `MEMORY.md` short, so that all of it is loaded.',
      'See `src/b.ts`.',
      '- `SIEVE.md`: filters',
      'See `app/routes.ts`.',
      'Never edit `src/ui/*.tsx`.',
      'Run `npm test`.',
    ].join('\n\n'),
    'src/a.ts': '',
  });
  expect(await linesWithIssues(project)).toEqual([1, 3, 5, 7, 9, 11]);
  lengthen(project);
  expect(await linesWithIssues(project)).toEqual([3, 5]);
});

test('a doubtful mention is drift only if it was written before the thing went', async () => {
  const before = 'One for each job, e.g. `src/a.ts`.\n\nSee `src/b.ts` first.\n\nReset ESLint.\n';
  const project = repo({
    'CLAUDE.md': before,
    'package.json': manifest({ devDependencies: { eslint: '^9.0.0' } }),
    '.eslintrc.json': '{}',
    'src/a.ts': source('a'),
    'src/b.ts': source('b'),
  });
  project.git('rm', '-q', 'src/a.ts', 'src/b.ts');
  project.write({ 'package.json': '{}', 'src/b.ts.bak': '' });
  commitAll(project);
  project.write({ 'CLAUDE.md': `${before}\nName it freely, e.g. \`src/a.ts\`.\n\nSee \`src/a.ts\`.\n` });
  expect(await linesWithIssues(project)).toEqual([1, 3, 5, 9]);
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([1, 3, 5, 9]);
});

test('a package that has gone from the manifests and the code is found in whatever words', async () => {
  const lines = [
    '### Paths with Camino',
    'Both sites take the `@acme/edge` adapter.',
    'Strict `mypy` everywhere.',
    'Filters are event predicates over streams.',
    'Sessions go through Dragonfly.',
    'Never use Leva.',
    'It runs on [gopkg.in/yaml.v3].',
    'Jobs start by `node-cron`.',
  ];
  const project = repo({
    'CLAUDE.md': lines.join('\n\n'),
    'Cargo.toml': '[dependencies]\ncamino = "1"\npredicates = "3"\ndragonfly = "1"\n',
    'package.json': manifest({ dependencies: { '@acme/edge': '^1.0.0', leva: '^0.9.0', 'node-cron': '^3.0.0' } }),
    'pyproject.toml': '[dependency-groups]\ndev = [\n  "mypy",\n]\n',
    'go.mod': 'module shop\n\nrequire gopkg.in/yaml.v3 v3.0.1\n',
    'compose.yaml': 'image: dragonfly\n',
  });
  project.write({ 'Cargo.toml': '', 'package.json': '{}', 'pyproject.toml': '', 'go.mod': 'module shop\n' });
  const commit = commitAll(project);
  project.commit({ 'CLAUDE.md': `${lines.join('\n\n')}\n\nIt is faster than it is with Camino.` });
  const [{ issues }] = await checkDrift(project.root);
  expect(issues.map(({ line, evidence }) => [line, evidence])).toEqual([
    [1, `Removed from Cargo.toml in ${commit}`],
    [3, `Removed from package.json in ${commit}`],
    [5, `Removed from pyproject.toml in ${commit}`],
    [13, `Removed from go.mod in ${commit}`],
    [15, `Removed from package.json in ${commit}`],
  ]);
});

test("a language's minimum is drift once the manifest has raised that very one", async () => {
  const files = (python: string, node: string, react: string) => ({
    'pyproject.toml': `[project]\nrequires-python = ">=${python}"\n`,
    'package.json': manifest({ engines: { node: `>=${node}` }, dependencies: { react } }),
  });
  const project = repo({ 'CLAUDE.md': 'Python 3.9+\n\nNode 16+\n\nReact 17+\n', ...files('3.9', '18', '^17.0.0') });
  project.write(files('3.11', '20', '^18.0.0'));
  const commit = commitAll(project);
  const [{ issues }] = await checkDrift(project.root);
  expect(issues).toEqual([
    {
      type: 'wrong-version',
      confidence: 'proved',
      fingerprint: expect.any(String),
      description: 'Python 3.9 is older than the project allows',
      evidence: `pyproject.toml has python >=3.11, raised in ${commit}`,
      line: 1,
      fix: null,
    },
  ]);
});

test('a word of removal far from a path hides it only until git shows that it went later', async () => {
  const project = repo({
    'CLAUDE.md': 'Old sessions are deleted each night, by the job that the timer starts from `src/job.ts`.\n',
  });
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [] }]);
  project.commit({ 'src/job.ts': source('job') });
  project.git('rm', '-q', 'src/job.ts');
  commitAll(project);
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ line: 1, type: 'stale-path' }] }]);
});

test('the scripts and tools of a submodule cannot be seen, and are not missed', async () => {
  const text =
    '## Site\n\nIn `web/`, we use Vite.\n\n## Run\n\n```sh\ncd web\nnpm run dev\n```\n\n## Here\n\nWe use Jest.\n';
  const project = repo({ 'CLAUDE.md': text, 'package.json': '{}' });
  project.git('init', '-q', 'web');
  expect(await checkDrift(project.root)).toMatchObject([{ issues: [{ line: 14 }] }]);
});

test('in a long history, a line written as a file went tells of that, and one written months later is wrong', async () => {
  const project = repo({ 'CLAUDE.md': 'See `src/a.ts`.\n', 'src/a.ts': source('a'), 'src/keep.ts': '' });
  lengthen(project);
  project.git('rm', '-q', 'src/a.ts');
  project.write({ 'CLAUDE.md': 'See `src/a.ts`.\n\nPoistettu: `src/a.ts`\n' });
  commitDaysAgo(project, 60);
  project.commit({ 'CLAUDE.md': 'See `src/a.ts`.\n\nPoistettu: `src/a.ts`\n\nSee `src/a.ts` too.\n' });
  expect(await linesWithIssues(project)).toEqual([1, 5]);
});

test('results that were cleared out are not missed while code writes them', async () => {
  const project = repo({
    'CLAUDE.md': '- `results/speed.csv`: times\n- `results/size.csv`: bytes\n',
    'bench.py': 'save("speed.csv")\n',
    'results/speed.csv': '1',
    'results/size.csv': '2',
  });
  project.git('rm', '-qr', 'results');
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([2]);
});

test('a document that calls itself deprecated has no drift', async () => {
  const project = repo({
    'CLAUDE.md': '@docs/one.md\n\n@docs/two.md\n',
    'docs/one.md': '---\nstatus: DEPRECATED\n---\n\nSee `src/a.ts`.\n',
    'docs/two.md': '**Status:** current\n\nSee `src/a.ts`.\n',
  });
  expect((await checkDrift(project.root)).map(({ issues }) => issues.length)).toEqual([0, 0, 1]);
});

test('a text of which a long history never saw most things is a rulebook for any project', async () => {
  const advice = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `Never edit \`src/${name}/*.tsx\`.`);
  const project = repo({
    'CLAUDE.md': ['Run `npm run lint`.', ...advice].join('\n\n'),
    'GEMINI.md': ['Run `npm run lint`.', ...advice.slice(1)].join('\n\n'),
    'package.json': '{}',
  });
  lengthen(project);
  expect((await checkDrift(project.root)).map(({ issues }) => issues.length)).toEqual([0, 1]);
});

test('a library that a long history never saw is missed in a list, but not in advice', async () => {
  const project = repo({
    'CLAUDE.md': 'Forms: Formik\n\nFor a picture of the page, use Playwright on the port that it prints.\n\nUse Zod.\n',
    'package.json': '{}',
  });
  expect(await linesWithIssues(project)).toEqual([1, 3, 5]);
  lengthen(project);
  expect(await linesWithIssues(project)).toEqual([1]);
});

test("a nested file's paths are looked for where their first folder is", async () => {
  const layout = 'docs/\n├── guides/\n├── a.md\n└── b.md';
  const project = repo({
    'docs/more/CLAUDE.md': `See \`docs/gone.md\`.\n\n\`\`\`\n${layout}\n\`\`\`\n`,
    ...Object.fromEntries(['guides/c', 'more/a', 'more/b'].map((name) => [`docs/${name}.md`, ''])),
  });
  const [{ issues }] = await checkDrift(project.root);
  expect(issues[0].evidence).toBe('docs/gone.md is not in the repository');
  expect(issues.filter(({ line }) => line === 5)).toEqual([]);
});

test('what has only moved is not missed where the text still leads to it', async () => {
  const project = repo({
    'CLAUDE.md': 'Run `make publish`.\n\nSee `ui/App.tsx`, which is `src/ui/App.tsx`.\n\nSee `ui/Menu.tsx`.\n',
    Makefile: 'publish:\n\techo\n',
    'ui/App.tsx': source('app'),
    'ui/Menu.tsx': source('menu'),
  });
  project.write({ Makefile: '-include make/*.mk\n', 'make/npm.mk': 'publish:\n\techo\n', 'src/a.ts': '' });
  project.git('mv', 'ui', 'src/ui');
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([5]);
});

test('a long history excuses neither a misspelt name nor a row among real ones', async () => {
  const rows = ['a', 'b', 'c'].map((name) => `- \`src/${name}.ts\`: part`).join('\n');
  const project = repo({ '.golangci.yaml': '', 'src/a.ts': '', 'src/b.ts': '', 'src/c.ts': source('c') });
  lengthen(project);
  project.git('rm', '-q', 'src/c.ts');
  project.write({ 'CLAUDE.md': `${rows}\n\nConsult \`.golangci.yml\` for the enabled linters before any change.\n` });
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([3, 5]);
});

test('a folder that the text calls deprecated is missed once it has gone', async () => {
  const project = repo({ 'CLAUDE.md': 'The `test/mocks/` package is **deprecated**.\n', 'test/mocks/a.go': 'a' });
  project.git('rm', '-qr', 'test');
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([1]);
});

test('a line written earlier on another branch did not know of the removal', async () => {
  const project = repo({ 'src/a.ts': source('a'), 'src/keep.ts': '' });
  lengthen(project);
  project.git('switch', '-qc', 'notes');
  project.write({ 'CLAUDE.md': 'See `src/a.ts`.\n' });
  commitDaysAgo(project, 7);
  project.git('switch', '-q', 'main');
  project.git('rm', '-q', 'src/a.ts');
  commitAll(project);
  project.git('merge', '-q', '--no-edit', 'notes');
  expect(await linesWithIssues(project)).toEqual([1]);
});

test('a row among real files is followed into a folder that the text does not name', async () => {
  const names = ['build.yml', 'lint.yml', 'ship.yml'];
  const project = repo({
    'CLAUDE.md': names.map((name) => `- \`${name}\`: a workflow`).join('\n'),
    ...Object.fromEntries(names.map((name) => [`.github/workflows/${name}`, name])),
  });
  project.git('rm', '-q', '.github/workflows/ship.yml');
  const commit = commitAll(project);
  const [{ issues }] = await checkDrift(project.root);
  expect(issues).toMatchObject([{ line: 3, evidence: `.github/workflows/ship.yml was deleted in ${commit}` }]);
});

test('a row or a pointer written as its file went is a slip, as it has no room to tell of that', async () => {
  const project = repo({ 'src/a.ts': source('a'), 'src/keep.ts': '' });
  lengthen(project);
  project.git('rm', '-q', 'src/a.ts');
  const lines = ['- `src/a.ts`: jobs', 'See `src/a.ts`.', '| Jobs | `src/a.ts` |', 'Poistettu: `src/a.ts`'];
  project.write({ 'CLAUDE.md': lines.join('\n\n') });
  commitAll(project);
  expect(await linesWithIssues(project)).toEqual([1, 3, 5]);
});

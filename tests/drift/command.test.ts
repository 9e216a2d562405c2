import { appendFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordDriftRun, runsFile } from '../../src/drift/runs.ts';
import { readDriftRuns } from '../../src/drift/trend.ts';
import { repo } from '../support/repo.ts';

const FILES = {
  'CLAUDE.md': '# Shop\n\nBuilt on React 17.\n',
  'a,b/AGENTS.md': 'Be brief.\n\nSee [this](100%25.md).\n',
  'package.json': '{ "dependencies": { "react": "^18.2.0" } }',
};

test('reports, fixes and records, from any folder', async () => {
  const project = repo(FILES);
  const first = await project.ctxd('drift');
  expect(first).toMatchObject({ code: 3, stderr: '' });
  expect(first.stdout).toContain('CLAUDE.md:3  wrong-version  React 17');
  expect(first.stdout).toContain('2 issues in 2 files. --fix can fix 1.');

  const fixing = await project.spawn(['drift', '../CLAUDE.md', '--fix'], { cwd: join(project.root, 'a,b') }).exited;
  expect(fixing).toMatchObject({ code: 0, stdout: expect.stringContaining('Fixed CLAUDE.md:3  17 -> 18') });
  expect(project.read('CLAUDE.md')).toBe('# Shop\n\nBuilt on React 18.\n');

  expect(readDriftRuns(join(project.root, '.git/ctxd'))).toMatchObject([
    { file: null, files: 2, issues: 2, severity: 'low' },
    { file: 'CLAUDE.md', files: 1, issues: 0 },
  ]);
});

test('in CI: annotations beside clean JSON, a threshold, and nowhere to record', async () => {
  const project = repo(FILES);
  writeFileSync(join(project.root, '.git/ctxd'), 'in the way');
  const env = { GITHUB_ACTIONS: 'true' };
  const { code, stdout, stderr } = await project.spawn(['drift', '--json', '--fail-on', 'medium'], { env }).exited;
  expect(code).toBe(0);
  expect(JSON.parse(stdout).reports[0]).toMatchObject({
    file: 'CLAUDE.md',
    severity: 'low',
    lastUpdated: expect.stringMatching(/^\d{4}-/),
    staleDays: 0,
    issues: [{ type: 'wrong-version', line: 3, evidence: 'package.json has react ^18.2.0' }],
  });
  expect(stderr).toContain('::warning file=a%2Cb/AGENTS.md,line=3,title=stale-path::`100%2525.md` does not exist.');
  expect(stderr).toContain('This run is not recorded');

  const failing = await project.ctxd('drift', '--github');
  expect(failing).toMatchObject({ code: 3, stdout: expect.stringContaining('::error file=CLAUDE.md,line=3') });
});

test('no instruction file is no drift, but a wrong argument is an error', async () => {
  const project = repo();
  expect(await project.ok('drift')).toContain('No CLAUDE.md');
  expect(await project.ctxd('drift', 'nope.md')).toMatchObject({ code: 2, stderr: expect.stringContaining('nope.md') });
  expect(await project.ctxd('drift', '--fail-on', 'x')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('low'),
  });
});

test('the record of runs is bounded, and outlasts a damaged line', () => {
  const dataDir = join(repo({}).base, 'data');
  mkdirSync(dataDir);
  appendFileSync(runsFile(dataDir), '{"at":\n');
  recordDriftRun(dataDir, [], 'first');
  expect(readDriftRuns(dataDir)).toMatchObject([{ file: 'first' }]);

  for (let run = 1; run <= 400; run++) recordDriftRun(dataDir, [], `${'x'.repeat(1000)}${run}`);
  expect(statSync(runsFile(dataDir)).size).toBeLessThanOrEqual(256 * 1024);
  expect(readDriftRuns(dataDir).length).toBeGreaterThan(100);
  expect(readDriftRuns(dataDir).at(-1)?.file).toMatch(/x400$/);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { severityOf } from '../../src/drift/report.ts';
import { repo } from '../support/repo.ts';

const linesOf = (reports) => Object.fromEntries(reports.map(({ file, issues }) => [file, issues.map((i) => i.line)]));

test('reads nested files and imports once each, and leaves other projects alone', async () => {
  const stale = 'See `src/gone.ts`.\n';
  const project = repo({
    'claude.md':
      'We use Redux. Run `npm run lint`. Read @docs/a.md, @docs/PLAN.md, @CHANGELOG.md and @package.json, not `@docs/quoted.md`.\n',
    'docs/a.md': `@b.md\n\n${stale}`,
    'docs/b.md': `@a.md\n\n@../claude.md\n\n${stale}`,
    'docs/PLAN.md': stale,
    'docs/quoted.md': stale,
    'docs/agents.md': stale,
    'CHANGELOG.md': stale,
    'package.json': '{ "dependencies": { "react": "18.0.0" }',
    'web/AGENTS.md': 'See `src/app.ts` and `docs/a.md`.\n\nReact 17.\n',
    'web/package.json': '{ "dependencies": { "react": "19.0.0" } }',
    'web/src/app.ts': '',
    'old/package.json': '{ "dependencies": { "react": "17.0.0" } }',
    'old/pyproject.toml': '[broken',
    'vendor/x/CLAUDE.md': stale,
    'backup/CLAUDE.md': stale,
    'openspec/AGENTS.md': stale,
    '.agents/skills/x/AGENTS.md': stale,
  });
  expect(linesOf(await checkDrift(project.root))).toEqual({
    'claude.md': [],
    'web/AGENTS.md': [3],
    'docs/a.md': [3],
    'docs/PLAN.md': [],
    'docs/b.md': [5],
  });
  expect(linesOf(await checkDrift(project.root, 'docs/quoted.md'))).toEqual({ 'docs/quoted.md': [1] });
});

test('works before the first commit, on an ignored file, and around a submodule', async () => {
  const project = repo({});
  project.write({
    '.gitignore': 'CLAUDE.md\n',
    'CLAUDE.md': 'See `lib/sub/src/a.c`.\n\nSee `lib/b.c`.\n',
    'lib/sub/.keep': '',
  });
  project.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},lib/sub`);
  expect(linesOf(await checkDrift(project.root))).toEqual({ 'CLAUDE.md': [3] });
});

test.each([
  ['is not UTF-8', Buffer.from('\ufeffhello', 'utf16le')],
  ['larger than the limit of 512 KB', 'a\n'.repeat(300_000)],
  ['nested deeper than the limit', `${'> '.repeat(5000)}a`],
])('refuses a file that %s', async (cause, content) => {
  const project = repo({});
  writeFileSync(join(project.root, 'CLAUDE.md'), content);
  await expect(checkDrift(project.root)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(cause),
  });
});

test('severity is high above 5 issues and medium above 2', () => {
  expect([0, 2, 3, 5, 6].map(severityOf)).toEqual(['low', 'low', 'medium', 'medium', 'high']);
});

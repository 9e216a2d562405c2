// Missing paths that are close to real ones.
import { expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { repo } from '../support/repo.ts';
import { lengthen } from './sections.ts';

/** The history is long and never saw what is missing, so that only a likeness can tie a mention to the project. */
async function evidenceFor(text: string, ...files: string[]) {
  const project = repo({ 'CLAUDE.md': text, ...Object.fromEntries(files.map((file) => [file, ''])) });
  lengthen(project);
  return (await checkDrift(project.root))[0].issues.map(({ evidence }) => evidence);
}

test.each([
  ['docs/sources/cli.md', 'docs/source/cli.md'],
  ['docs/Guides/cli.md', 'docs/guides/cli.md'],
  ['.Codex/agents/scribe.md', '.claude/agents/scribe.md'],
  ['deploy/worker.toml', 'deploy/worker.jsonc'],
  ['web/theme.config.js', 'web/theme.config.ts'],
])('%s is a slip for %s', async (written, real) => {
  const text = `Whoever changes how a command behaves should also keep \`${written}\` right.`;
  expect(await evidenceFor(text, real)).toEqual([`${written} is not in the repository; there is ${real}`]);
  expect(await evidenceFor(text, real.replace(/[^/]+$/, 'other.txt'))).toEqual([]);
});

test('neither what a file compiles to nor another format beside it is a slip', async () => {
  expect(
    await evidenceFor(
      'Tsc compiles all of the sources first, and only then does Node start `server.js`.',
      'server.ts',
      'a.js',
      'b.js',
    ),
  ).toEqual([]);
  expect(await evidenceFor('The command also accepts `config.json` and `config.toml`.', 'config.json')).toEqual([]);
});

test('plain words with a slash are no slip for a folder', async () => {
  expect(await evidenceFor('It sends the traffic to app/api workers.', 'apps/api/index.ts')).toEqual([]);
});

test.each([
  ['till/config.rs', 'crates/till/src/config.rs', 'crates/mail/src/config.rs'],
  ['app/menu/Host.kt', 'app/src/main/java/com/shop/menu/Host.kt', 'app/src/menu/Host.kt'],
])('%s is short for %s, but not for %s', async (written, meant, other) => {
  const text = `- \`${written}\`: the settings`;
  expect(await evidenceFor(text, meant)).toEqual([]);
  expect(await evidenceFor(text, other)).toHaveLength(1);
});

test('slashes between folders that stand side by side make a list', async () => {
  const text = '| `tests/core/api` | what is covered |';
  expect(await evidenceFor(text, 'tests/a.py', 'core/a.py', 'api/a.py')).toEqual([]);
  expect(await evidenceFor(text, 'tests/a.py', 'core/a.py')).toHaveLength(1);
  expect(await evidenceFor(text.replace('/api', ''), 'tests/a.py', 'core/a.py')).toHaveLength(1);
});

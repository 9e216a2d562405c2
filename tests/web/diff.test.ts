import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseDiff } from '../../src/web/diff.ts';
import { renderDiff } from '../../src/web/pages/diff.ts';
import { Scratch } from '../support/scratch.ts';

const numbers = (last: number) => Array.from({ length: last }, (_, index) => `${index + 1}\n`).join('');

test("git's patches keep their names and line numbers", () => {
  const repo = new Scratch({ 'a b/c.txt': numbers(30), 'old name': 'moved\n', gone: '-- x\n', run: '#' });
  onTestFinished(() => repo.remove());
  for (const name of ['old name', 'gone']) rmSync(join(repo.root, name));
  repo.write({
    'a b/c.txt': numbers(30).replace('20\n', '++ b/x\ndiff --git a/y b/y\n'),
    'né "w"': 'moved\n',
    binary: '\0',
  });
  chmodSync(join(repo.root, 'run'), 0o755);
  repo.git('add', '-A');

  const { files } = parseDiff(`${repo.git('diff', '--cached', '-M')}\n`);

  expect(files.map(({ path, remark, added, removed }) => [path, remark, added, removed])).toEqual([
    ['a b/c.txt', '', 2, 1],
    ['binary', 'new, binary', 0, 0],
    ['gone', 'deleted', 0, 1],
    ['né "w"', 'renamed from old name', 0, 0],
    ['run', 'mode 100644 → 100755', 0, 0],
  ]);
  expect(files[0].lines.at(-1)).toMatchObject({ text: '23', before: 23, after: 24 });
});

test('the pages show each line once, hide no character, and link to a finding on another', () => {
  const body = numbers(4000)
    .replace(/^(?=.)/gm, '+')
    .replace('+7\n', '+7\u202e\n');
  const diff = parseDiff(`diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -0,0 +1,4000 @@\n${body}`);
  const findings = [3999, 5000].map((line) => ({
    priority: 'P2' as const,
    title: `At ${line}`,
    file: 'x',
    line,
    body: '',
  }));
  const pages = [1, 2, 3].map(
    (page) => renderDiff(diff, { name: 'diff', page, href: (to) => `?page=${to}`, findings }).markup,
  );

  expect(diff.pages).toBe(3);
  expect(pages.join('').match(/<tr class="added">/g)).toHaveLength(4000);
  expect(pages[0]).toContain('7&#60;U+202E&#62;');
  expect(pages[0]).toContain('href="?page=3#finding-1"');
  expect(pages[0]).toContain('id="finding-2"');
  expect(pages[2]).toMatch(/<td>3999<\/td><\/tr><tr><td colspan="4"><div class="finding" id="finding-1"/);
});

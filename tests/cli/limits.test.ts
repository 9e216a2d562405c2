import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scenario } from '../support/scenario.ts';
import { CTXD } from '../support/scratch.ts';

/** The heap is far too small to hold a log's lines, so a command that gathers them crashes. */
const SMALL_HEAP = '--max-old-space-size=48';

function shell(story, script: string) {
  const options = { cwd: story.root, env: story.env, encoding: 'utf8' as const };
  const ctxd = `ctxd() { '${process.execPath}' ${SMALL_HEAP} '${CTXD}' "$@"; }`;
  return spawnSync('bash', ['-c', `${ctxd}; ${script}`], options);
}

test('the limit on an input file holds for whatever has no size', () => {
  const story = scenario();
  const list = "yes -- '- [ ] a task' | head -c 33M";

  for (const script of [
    `${list} | ctxd import /dev/stdin`,
    `${list} | ctxd import -`,
    'ctxd import <(yes)',
    'mkfifo ../list; yes > ../list & ctxd add --file ../list',
    'ctxd plan --file /dev/zero',
  ]) {
    expect(shell(story, script), script).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('limit of 32 MB'),
    });
  }
  expect(shell(story, "ctxd add --file <(echo 'A small one')")).toMatchObject({ status: 0, stdout: 'F01\n' });
});

test('Markdown may nest 64 deep and no deeper, in a task list as in an instruction file', async () => {
  const story = scenario();
  const nested = (depth: number, indent: string) =>
    Array.from({ length: depth }, (_, level) => `${indent.repeat(level)}- [ ] Level ${level + 1}\n`).join('');
  const refused = { code: 2, stderr: expect.stringContaining('nested deeper than the limit of 64') };

  for (const text of [nested(66, '  '), nested(65, '\t'), `- [ ] One\n${'> - '.repeat(33)}deep\n`]) {
    story.write({ 'CLAUDE.md': text });
    expect(await story.ctxd('import', 'CLAUDE.md')).toMatchObject(refused);
    expect(await story.ctxd('drift', 'CLAUDE.md')).toMatchObject(refused);
  }
  story.write({ 'tasks.md': `${nested(64, '    ')}${'- '.repeat(80)}\n` });
  await story.ok('import', 'tasks.md');
  expect((await story.status()).features).toMatchObject([{ behavior: 'Level 1' }]);
});

test('logs of millions of lines reach a slow reader whole, in little memory', async () => {
  const story = scenario();
  await story.add('F01');
  await story.run();
  const { jobId } = story.entries('job_started').find(({ task }) => task === 'implement');
  const log = join(story.root, '.git/ctxd/logs', jobId);
  const output = `${JSON.stringify({ type: 'output', text: 'a\n'.repeat(1000) })}\n`;
  writeFileSync(`${log}.raw`, `${'a\n'.repeat(4_000_000)}the end`);
  writeFileSync(`${log}.jsonl`, output.repeat(2700));
  const logs = (rest: string) => shell(story, `ctxd logs F01 --role worker ${rest}`).stdout.trim();

  expect(logs("--raw | { sleep 0.5; uniq -c; } | tr -s ' '")).toBe('4000000 a\n 1 the end');
  expect(logs("| grep -c '^  | a$'")).toBe('2700000');
  expect(logs(`--json | '${process.execPath}' -p 'JSON.parse(fs.readFileSync(0))[0].activity.length'`)).toBe('2700');
});

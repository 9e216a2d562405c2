import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answer, scenario } from '../../support/scenario.ts';

const rowsIn = (path: string) =>
  readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('it records every call, keeps models and stamps apart, and scores again for free', async () => {
  const writes = (text: string) => `echo '# 완성본'; echo ${text}$CTXD_MODEL; echo changed > README.md`;
  const story = scenario({
    files: { 'README.md': 'A project.\n', 'build.sh': 'printf "  Write {{it}}.\\r\\n\\n"\n' },
    agents: { worker: [writes('a'), 'echo half; exit 1', writes('abcdefghijk')] },
  });
  const file = 'promptCommand: sh build.sh\nmodels: [m, mmm]\nruns: 3\ntargetChars: 10\n';
  story.write({ 'm.yaml': file });

  const unconfirmed = await story.ctxd('measure', 'm.yaml');
  expect(unconfirmed).toMatchObject({ code: 2, stderr: expect.stringMatching(/6 calls.*--yes/s) });
  expect(story.calls()).toEqual([]);

  const first = await story.json('measure', 'm.yaml', '--yes');
  expect(story.calls().map(({ task, prompt }) => `${task}:${prompt}`)).toEqual(
    Array(6).fill('measure:  Write {{it}}.\r\n\n'),
  );
  const stamp = { promptHash: expect.stringMatching(/^\w{12}$/), commit: story.git('rev-parse', 'HEAD'), dirty: false };
  expect(first.groups).toMatchObject([
    { model: 'm', stamp, n: 2, failed: 1, metrics: { bodyChars: { median: 7, p90: 11 }, wrapped: { median: 1 } } },
    { model: 'mmm', stamp, n: 2, failed: 1, metrics: { lengthRatio: { median: expect.closeTo(0.9) } } },
  ]);
  expect(rowsIn(first.rows)[2]).toMatchObject({ ...stamp, model: 'm', metrics: null, output: 'half\n' });
  expect(story.read('README.md')).toBe('A project.\n');

  story.write({ 'build.sh': 'echo Another prompt\n' });
  story.script('worker', [writes('a'), answer({ error: { kind: 'auth' } })]);
  const second = await story.ctxd('measure', 'm.yaml', '--yes', '--model', 'm', '--json');
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('2 of 3 calls are kept') });
  expect(JSON.parse(second.stdout).groups).toMatchObject([
    { n: 1, failed: 1, stamp: { dirty: true } },
    first.groups[0],
  ]);

  story.write({ 'm.yaml': `${file}measures: { lines: { command: "grep -c ''", in: all } }\n` });
  const again = await story.json('measure', 'm.yaml', '--rescore');
  expect(again.groups.map(({ metrics }) => metrics.lines.median)).toEqual([2, 2, 2]);
  expect(story.calls()).toHaveLength(8);
});

test("it sends a feature's real prompt, and a call that hangs or says nothing is a failed row", async () => {
  const story = scenario({ agents: { worker: ['ls tests', 'exec sleep 60', 'true'] } });
  story.write({
    'tests/a.sh': 'false\n',
    'tests/secret.sh': 'false\n',
    'm.yaml': 'feature: a\nruns: 3\ntimeoutSeconds: 2\n',
  });
  await story.add('A', '--verify', 'sh tests/a.sh', '--hidden', 'tests/secret.sh');

  const { rows } = await story.json('measure', 'm.yaml', '--yes');
  expect(story.calls()[0].prompt).toBe((await story.json('context', 'A')).prompt);
  expect(rowsIn(rows)).toMatchObject([
    { output: 'a.sh\n', error: null },
    { metrics: null, error: expect.stringContaining('still running after 2.0s') },
    { metrics: null, error: 'The answer was empty.' },
  ]);
  expect((await story.ctxd('measure', 'm.yaml', '--runs', '51')).stderr).toContain('from 1 to 50');
});

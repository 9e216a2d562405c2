import { expect, test } from 'vitest';
import { finding } from '../review/support.ts';
import { answer, BUILDS_IT, noted, scenario, until } from '../support/scenario.ts';

const EDITS = 'echo "by $CTXD_AGENT" > "$CTXD_AGENT.txt"';

test("only a code-changing agent's change is reviewed, once, and nothing lands", async () => {
  const story = scenario({
    team: {
      dispatch: { codeChangingAgents: ['worker', 'critic'] },
      limts: {},
      agents: [{ name: 'scribe', description: '문서' }],
    },
    agents: {
      worker: `grep -q "Only look" "$PROMPT" || { ${EDITS}; git add -A; git commit -qm own; }\n${answer({ followUps: ['It waves'] })}`,
      scribe: EDITS,
      critic: `${EDITS}; ${answer({ findings: [finding('P1', 'It leaks')] })}`,
    },
  });
  story.write({ '.claude/agents/scribe.md': 'Write plainly.\n' });
  await story.ok('start', '-d');
  const before = story.git('rev-parse', 'main');

  const reviewed = await story.ctxd('dispatch', 'worker', 'Fix $(it)', '--json');
  const skipped = [];
  for (const agent of ['worker', 'scribe', 'critic']) skipped.push(await story.json('dispatch', agent, 'Only look'));
  story.configure({ dispatch: { autoCritic: { enabled: false } } });
  skipped.push(await story.json('dispatch', 'worker', 'Fix it'));

  expect(reviewed).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('"limts" is ignored. Did you mean "limits"?'),
  });
  const { branch, ...result } = JSON.parse(reviewed.stdout);
  expect(result).toMatchObject({
    agent: 'worker',
    autoCritic: { ran: true, skipped: null },
    findings: [finding('P1', 'It leaks')],
    suggestions: ['S01'],
  });
  expect(skipped.map(({ autoCritic, branch }) => [autoCritic.ran, autoCritic.skipped, branch !== null])).toEqual([
    [false, 'no_commit', false],
    [false, 'not_code_changing', true],
    [false, 'critic_self', true],
    [false, 'disabled', true],
  ]);
  expect(story.calls('review').map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/Fix \$\(it\)[\s\S]*\+by worker/),
  ]);
  expect(story.calls('dispatch')[2].prompt).toMatch(/문서\n\nWrite plainly\./);
  expect(story.git('diff', '--name-only', 'main', branch)).toBe('worker.txt');
  expect(story.git('rev-parse', 'main')).toBe(before);
  expect((await story.status()).suggestions).toEqual([{ id: 'S01', behavior: 'It waves', from: 'E01' }]);
  expect(await story.ctxd('dispatch', 'nobody', 'x')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('scribe'),
  });
});

test('it waits for the workspace, sees no hidden pin, and keeps its branch when the review fails', async () => {
  const story = scenario({
    files: { 'tests/secret.sh': 'test -f F01.txt # SECRET\n' },
    agents: {
      worker: `echo started >> "$NOTES/worker"; ${until('go')}; ${BUILDS_IT}`,
      helper: `ls tests/secret.sh F01.txt >> "$NOTES/seen"; ${EDITS}`,
      critic: `ls tests/secret.sh >> "$NOTES/seen"; echo Sorry`,
    },
  });
  await story.add('F01', '--verify', 'sh tests/secret.sh', '--hidden', 'tests/secret.sh');
  await story.ok('start', '-d');
  await noted(story, 'worker');

  const dispatch = story.spawn(['dispatch', 'helper', 'Help', '--json']);
  await expect.poll(() => dispatch.output.stderr).toContain('waits for the workspace: F01');
  expect(story.calls('dispatch')).toEqual([]);
  story.release('go');
  const { code, stdout, stderr } = await dispatch.exited;

  const { branch, autoCritic } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(stderr).toMatch(/The review failed.*The branch is kept/);
  expect(autoCritic).toMatchObject({ ran: false, skipped: null, failed: expect.stringContaining('Sorry') });
  expect(story.git('diff', '--name-status', `${branch}~`, branch)).toBe('A\thelper.txt');
  expect(story.noted('seen')).toEqual([]);
  expect(
    story
      .calls()
      .map(({ prompt }) => prompt)
      .join(),
  ).not.toContain('SECRET');
});

test('review --base takes the change since the merge base, and its findings can become suggestions', async () => {
  const story = scenario({
    agents: { critic: answer({ findings: [{ ...finding('P0', 'It leaks'), body: 'Close it.' }] }) },
  });
  story.git('switch', '-qc', 'topic');
  story.commit({ 'mine.js': 'mine(/*\u202e*/)\n```\n' }, 'Add my part');
  story.git('switch', '-q', 'main');
  story.commit({ 'theirs.js': 'theirs()\n' });
  story.git('switch', '-q', 'topic');
  story.write({ 'draft.js': 'draft()\n' });

  const { code, stdout, stderr } = await story.ctxd('review', '--base', 'main', '--suggest');

  expect(code).toBe(3);
  expect(stdout).toMatch(/\[P0\] It leaks \(a.js:1\)[\s\S]*1 finding, 1 blocking[\s\S]*S01/);
  expect(stderr).toContain('not committed');
  const [{ prompt }] = story.calls('review');
  expect(prompt).toMatch(/Add my part[\s\S]*````diff[\s\S]*\+mine\(\/\*<U\+202E>\*\/\)\n\+```\n````/);
  expect(prompt).not.toMatch(/theirs\.js|draft\.js/);
  expect(await story.ok('review', '--base', 'HEAD')).toBe('Nothing to review.');
  for (const args of [['--base', 'nowhere'], ['main'], ['--all', '--base', 'main']])
    expect((await story.ctxd('review', ...args)).code).toBe(2);
  expect(story.calls()).toHaveLength(1);
});

test('a 5 MB audit asks first, and is then read whole, in parts, with its duplicates merged', async () => {
  const marks = (from: number, to: number) =>
    Array.from({ length: to - from }, (_, index) => `M${from + index}:${'x'.repeat(990)}`);
  const story = scenario({
    files: {
      'lines.js': marks(0, 3000).join('\n'),
      'one-line.js': marks(3000, 5000).join(''),
      'yarn.lock': 'LOCKED\n',
    },
    agents: { critic: answer({ findings: [finding('P2', 'The same fault')] }) },
  });

  const refused = await story.ctxd('review', '--all');
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/\d+ parts, about [\d,]+ tokens[\s\S]*--yes/),
  });
  expect(story.calls()).toEqual([]);
  const { code, stdout, stderr } = await story.ctxd('review', '--all', '--yes', '--json');

  const prompts = story.calls('review').map(({ prompt }) => prompt);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    findings: [finding('P2', 'The same fault')],
    leftOut: [{ path: 'yarn.lock', reason: 'lockfile' }],
    parts: prompts.length,
  });
  expect(refused.stderr).toContain(`${prompts.length} parts`);
  expect(stderr).toContain(`part ${prompts.length} of ${prompts.length}`);
  expect(new Set(prompts.join().match(/M\d+:/g)).size).toBe(5000);
  expect(Math.max(...prompts.map(({ length }) => length))).toBeLessThan(175_000);
});

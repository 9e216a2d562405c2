// An agent judges the findings that neither git nor a manifest proves.
import { expect, test } from 'vitest';
import { answer, scenario } from '../support/scenario.ts';

const links = (...names: string[]) => names.map((name) => `- See [this](src/${name}.js).\n`).join('');
const verdict = (line: number, real: boolean, more = {}) => ({ file: 'CLAUDE.md', line, real, ...more });
const FILES = { 'src/index.js': '', 'package.json': '{ "scripts": { "test": "true" } }' };
const notify = { command: 'test $CTXD_EVENT != drift || echo "$CTXD_MESSAGE" >> "$NOTES/drift"' };

test('drift --agent pays for one run, and its verdicts last until their lines change', async () => {
  const story = scenario({ files: FILES, team: { limits: { dayUsd: 1 } }, agents: { judge: 'echo All are real.' } });
  const text = `${links('a', 'b', 'c')}- Run \`npm run lint\`.\n`;
  story.write({ 'CLAUDE.md': text, 'private.txt': 'Not for agents.' });
  const drift = async (...flags: string[]) => {
    const { stdout, stderr } = await story.ctxd('drift', '--json', ...flags);
    const [{ issues, dismissed }] = JSON.parse(stdout).reports;
    return { stderr, dismissed, found: issues.map(({ line, confidence }) => `${line} ${confidence}`) };
  };
  expect(await story.ctxd('drift', '--agent', 'nobody')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('nobody'),
  });

  expect(await drift('--agent', 'judge')).toMatchObject({
    found: ['1 likely', '2 likely', '3 likely', '4 proved'],
    stderr: expect.stringContaining('Nothing is confirmed'),
  });
  expect(story.calls('judge-drift')).toHaveLength(1);

  const verdicts = [verdict(1, true), verdict(2, false), verdict(3, true), verdict(3, false), verdict(4, false)];
  const looks = 'ls > "$NOTES/seen"; echo changed > src/index.js';
  story.script('judge', `${looks}\n${answer({ verdicts, usage: { inputTokens: 9, outputTokens: 9, costUsd: 2 } })}`);
  expect(await drift('--agent', 'judge')).toMatchObject({
    found: ['1 confirmed', '3 likely', '4 proved'],
    dismissed: 1,
  });
  expect(story.calls('judge-drift')[1].prompt).not.toContain('lint');
  expect(story.noted('seen')).toContain('CLAUDE.md');
  expect(story.noted('seen')).not.toContain('private.txt');
  expect(story.git('status', '--porcelain')).toBe('?? CLAUDE.md\n?? private.txt');

  story.write({ 'CLAUDE.md': `# Moved down\n\n${text.replace('this](src/b', 'that](src/b')}` });
  expect((await drift()).found).toEqual(['3 confirmed', '4 likely', '5 likely', '6 proved']);
  // The run has used up the day's budget.
  expect(await story.ctxd('drift', '--agent', 'judge')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('dayUsd'),
  });
  expect(story.calls('judge-drift')).toHaveLength(2);
});

test('unattended, likely findings count only once they are confirmed', async () => {
  const files = { ...FILES, 'CLAUDE.md': links('a', 'b', 'c', 'd', 'e', 'f') };
  const story = scenario({ files, team: { notify }, agents: { judge: 'echo Sorry.' } });
  expect((await story.run()).drift).toBeNull();

  story.configure({ drift: { agent: 'judge' } });
  expect((await story.run()).drift).toBeNull();
  expect(story.calls()).toHaveLength(1);
  expect(story.noted('drift')).toEqual([]);

  const verdicts = [1, 2, 3, 4, 5, 6].map((line) => verdict(line, line <= 3, { finding: line }));
  story.script('judge', answer({ verdicts }));
  expect((await story.run()).drift).toMatchObject({ severity: 'medium', issues: 3, fixBranch: null });
  await story.run();
  expect(story.calls()).toHaveLength(2);
  expect(story.noted('drift')).toEqual(['Drift is medium: 3 issues in CLAUDE.md. See `ctxd drift`.']);
});

import { expect, onTestFinished, test } from 'vitest';
import { answer, BUILDS_IT, happened, noted, scenario, until } from '../../support/scenario.ts';
import { hasTmux, terminal } from '../../support/terminal.ts';

const SAYS_ESCAPES = String.raw`printf '\033]2;stolen\007\033[2J\033[41m작업 중 🎉\n'`;

test.skipIf(!hasTmux)('a person follows and steers a night from the board', async () => {
  const worker = `
    ${SAYS_ESCAPES}
    case $CTXD_FEATURE_ID in
      F01) if grep -q 'use 8080' "$PROMPT"; then ${BUILDS_IT}; else echo wrong > draft.txt; fi ;;
      F02) if grep -q '한글 메모' "$PROMPT"; then test -f kept && ${BUILDS_IT}; else touch kept; ${until('never')}; fi ;;
    esac
    ${answer({ followUps: ['An idea'], usage: { costUsd: 0.25 } })}`;
  const story = scenario({ team: { limits: { attempts: 1 } }, agents: { worker } });
  await story.add('F01', '--verify', 'test -f F01.txt || { echo the port is unset; false; }');
  await story.ok('add', '日本語の見出し 🎉', '--id', 'F02', '--verify', 'test -f F02.txt');
  const { enter, press, shows, screen, resize, tmux } = terminal(story);
  enter('seq 40; echo before; CI=true ctxd watch; echo "exit $?"');
  await shows('○ stopped');

  await story.ok('start', '-d');
  await shows(/Needs you[\s\S]*F01 +✗ blocked[\s\S]*F02 +日本語の見出し 🎉[\s\S]*Worker, attempt 1.*\n.*작업 중 🎉/);
  expect(screen('-e')).toContain('\x1b[31m');
  expect(screen('-e')).not.toContain('\x1b[41m');
  expect(tmux('display-message', '-p', '#{pane_title}')).not.toBe('stolen');

  press('Enter');
  await shows('the port is unset');
  press('Tab');
  await shows('+wrong');
  press('l');
  await shows('F01 verify (attempt 1)');
  press('r');
  // A pasted newline does not send the answer, and Backspace and Delete go opposite ways.
  tmux('set-buffer', 'use\n80xy80');
  tmux('paste-buffer', '-p');
  press('Left', 'Left', 'Left', 'BSpace', 'DC');
  await shows(/> use 8080$/);
  expect(tmux('display-message', '-p', '#{cursor_flag} #{cursor_y}')).toBe('1 23');
  press('Enter');
  await shows('F01 is queued again.');
  press('q');

  resize(200, 60);
  await shows(/^.{190,}running\n[\s\S]*─ Recent/);
  resize(80, 24);
  await shows(/^.{60,80}running\n/);

  await story.ok('stop', '--force');
  await shows('No daemon is running');
  await story.ok('start', '-d');
  await shows(/● running[\s\S]*Worker, attempt 1.*\n.*작업 중/);

  press('/');
  enter('F02');
  press('N');
  enter('한글 메모');
  await happened(story, { type: 'feature_passed', featureId: 'F01' });
  expect(await story.show('F02')).toMatchObject({ state: 'passing', attempts: 1, notes: ['한글 메모'] });

  // Outside a prompt, pasted letters are no commands.
  tmux('set-buffer', 'q');
  tmux('paste-buffer', '-p');
  press('p');
  await shows('Paused (manual)');
  press('End');
  await shows(/❯ F0\d.*\n(─ Recent|\n)/);
  press('Home', 'a');
  await shows('Approve S01?');
  press('Enter', 'q');
  await shows(/before\nexit 0/);
  expect(screen('-S', '-')).toMatch(/^1\n2\n/m);
  expect(story.entries('suggestion_resolved')).toMatchObject([{ suggestionId: 'S01', addedAs: 'F03' }]);

  enter('clear; NO_COLOR=1 ctxd watch');
  await shows('● paused');
  expect(screen('-e')).not.toContain('\x1b[');
});

test('without a terminal watch prints plain lines, a note steers, and logs tell the story', async () => {
  const finding = { priority: 'P2', title: 'A vague name', file: 'F01.txt', line: 1, body: 'Say what is done.' };
  const story = scenario({
    agents: {
      worker: [`${SAYS_ESCAPES}; echo one >> "$NOTES/runs"; touch draft; ${until('noted')}`, BUILDS_IT],
      critic: `printf %s '${JSON.stringify({ findings: [finding] })}'`,
    },
  });
  await story.add('F01', '--verify', String.raw`printf '\033[31mlooking\n'; test -f F01.txt`);
  const watch = story.spawn(['watch']);
  onTestFinished(() => void watch.child.kill());
  await expect.poll(() => watch.output.stdout).toContain('No daemon is running');

  await story.ok('start', '-d');
  await expect.poll(() => watch.output.stdout).toContain('The daemon is running');
  await noted(story, 'runs');
  expect(await story.ok('note', 'f01', 'keep $(it) small')).toBe('The note is added to F01.');
  story.release('noted');
  await happened(story, { type: 'feature_passed' });
  await story.ok('stop');

  const prompts = story.calls('implement').map(({ prompt }) => prompt.includes('keep $(it) small'));
  expect(prompts).toEqual([false, true]);
  expect(await story.ctxd('note', 'F01', 'too late')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('F01 is passing'),
  });

  await expect.poll(() => watch.output.stdout).toContain('The daemon has stopped.');
  expect(watch.output.stdout).toMatch(/starts attempt 1\n[\s\S]*작업 중 🎉\n[\s\S]*\[verifier\][\s\S]*F01 +passing/);
  const logs = await story.ok('logs');
  expect(logs).toMatch(/F01 implement by worker \(attempt 1\)\n작업 중 🎉\n= says/);
  expect(logs).toMatch(/\[verifier\]\n {2}\| looking\nred: exited with code 1/);
  expect(logs).toContain('- [P2] A vague name (F01.txt:1)\n  Say what is done.');
  expect(logs + watch.output.stdout).not.toMatch(/[^\P{Cc}\n]|"findings"/u);
  expect(await story.ok('logs', 'F01', '--raw', '--role', 'critic')).toBe(JSON.stringify({ findings: [finding] }));
});

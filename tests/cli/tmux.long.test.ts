import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProject } from '../../src/files/project.ts';
import { repo } from '../support/repo.ts';
import { answer, scenario, until } from '../support/scenario.ts';
import { hasTmux, terminal, tmuxAt } from '../support/terminal.ts';

const USER_SETTINGS = `
set -g prefix C-a
set -g base-index 1
set -g pane-base-index 1
set -g renumber-windows on
set -g destroy-unattached on
set -s exit-unattached on
set -g pane-border-status top
new-session -d -s from-config
set -g default-command 'echo my shell; exec sh'
`;

function sessionServer(scratch) {
  return tmuxAt(join(scratch.env.XDG_RUNTIME_DIR, 'ctxd', findProject(scratch.root).key, 'tmux.sock'), scratch);
}

test.skipIf(!hasTmux)("the session works inside the user's tmux, with their settings and an awkward path", async () => {
  const finding = { priority: 'P2', title: 'A typo remains', file: null, line: null, body: '' };
  const story = scenario({
    folder: `it's "my" #S #{pid} 100%d $HOME;`,
    agents: {
      worker: `echo fixing the typo; echo fixed > README.md; ${until('seen')}`,
      critic: `echo reading the change; ${answer({ findings: [finding] })}`,
    },
  });
  writeFileSync(join(story.home, '.tmux.conf'), USER_SETTINGS);
  await story.add('F01');
  await story.ok('block', 'F01', '--reason', 'Not tonight');
  const { enter, press, shows, tmux: theirs } = terminal(story, 160, 40);
  const ours = sessionServer(story);
  const panes = () =>
    ours('list-panes', '-s', '-t', 'ctxd:', '-F', '#{window_index}:#{window_name} #{pane_dead}').split('\n').sort();

  enter('ctxd start --tmux; echo "back $?"');
  await shows(/● running │Waiting for a job/);
  await shows(/1:board\* 2:planner +3:worker +4:verifier +5:critic +6:shell +0\/1 passing, 1 needs you/);
  const { pid } = (await story.status()).daemon;

  const dispatch = story.spawn(['dispatch', 'worker', 'Fix the typo']);
  await shows(/Dispatch: Fix the typo/);
  await shows(/│fixing the typo/);
  story.release('seen');
  expect((await dispatch.exited).code).toBe(0);
  await shows(/│── .*E01 review by critic\n.*│reading the change\n.*│= \[P2\] A typo remains/);
  press('C-a', '5');
  await shows(/\nWaiting.*\n── .*E01 review by critic/);
  await expect
    .poll(() => ours('capture-pane', '-p', '-t', 'ctxd:worker'))
    .toMatch(/^Waiting.*\n── .*E01 dispatch by worker\nfixing the typo\n= [^─]*$/);

  press('C-a', '6');
  await shows(/\nmy shell/);
  enter('pwd; ctxd attach');
  await shows('Needs you');
  expect(ours('capture-pane', '-p', '-t', 'ctxd:shell')).toContain(story.root);
  expect(ours('list-clients').split('\n')).toHaveLength(1);

  ours('send-keys', '-t', 'ctxd:planner', 'C-c');
  ours('kill-window', '-t', 'ctxd:shell');
  await expect.poll(panes).toContain('2:planner 1');
  press('q');
  await shows('back 0');
  enter('clear; ctxd start --tmux; echo "closed $?"');
  await shows('Needs you');
  const windows = ['1:board', '1:board', '2:planner', '3:worker', '4:verifier', '5:critic', '6:shell'];
  await expect.poll(panes).toEqual(windows.map((window) => `${window} 0`));

  ours('kill-server');
  await shows('closed 0');
  expect((await story.status()).daemon.pid).toBe(pid);
  expect(theirs('list-panes', '-a', '-F', '#{session_name}')).toBe('mine');
});

test.skipIf(!hasTmux)('two attaches at once, without a terminal, open one session and say how to join it', async () => {
  const scratch = repo();
  const ours = sessionServer(scratch);

  const said = await Promise.all([scratch.ok('attach'), scratch.ok('attach')]);

  expect(said).toEqual(Array(2).fill(expect.stringContaining('The session is ready.')));
  expect(ours('list-windows', '-F', '#W').split('\n').join(' ')).toBe('board planner worker verifier critic shell');
});

test.each([['attach'], ['start', '--tmux']])('without tmux, %s points to watch and starts nothing', async (...args) => {
  const scratch = repo();

  const { code, stderr } = await scratch.spawn(args, { env: { PATH: scratch.home } }).exited;

  expect(code).toBe(1);
  expect(stderr).toMatch(/tmux is not on PATH.*`ctxd watch`/);
  expect(scratch.has('.git/ctxd')).toBe(false);
});

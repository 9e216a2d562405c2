import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../../src/process/run.ts';
import { CTXD, type Scratch } from './scratch.ts';

export const hasTmux = findProgram('tmux') !== null;

/** Runs tmux commands on the server at this socket, which ends with the test. */
export function tmuxAt(socket: string, scratch: Scratch) {
  const run = (...args: string[]) =>
    spawnSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], {
      cwd: scratch.root,
      env: { ...scratch.env, TERM: 'xterm-256color', SHELL: '/bin/sh' },
      encoding: 'utf8',
    }).stdout.trimEnd();
  onTestFinished(() => void run('kill-server'));
  return run;
}

/** Puts the built `ctxd` on the scratch repository's PATH. */
function installCtxd(scratch: Scratch) {
  const bin = join(scratch.base, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'ctxd'), `#!/bin/sh\nexec '${process.execPath}' '${CTXD}' "$@"\n`, { mode: 0o755 });
  scratch.env.PATH = `${bin}:${scratch.env.PATH}`;
}

/** A real terminal with a shell in the repository: a pane on a tmux server of the test's own. */
export function terminal(scratch: Scratch, width = 80, height = 24, shell = ['sh', '-i']) {
  installCtxd(scratch);
  const tmux = tmuxAt(join(scratch.base, 'terminal.sock'), scratch);
  tmux('new-session', '-d', '-s', 'mine', '-x', String(width), '-y', String(height), ...shell);
  const screen = (...flags: string[]) => tmux('capture-pane', '-p', ...flags);
  const press = (...keys: string[]) => void tmux('send-keys', ...keys);
  const type = (text: string) => press('-l', text);
  return {
    tmux,
    screen,
    press,
    type,
    enter(text: string) {
      type(text);
      press('Enter');
    },
    resize: (columns: number, rows: number) => tmux('resize-window', '-x', String(columns), '-y', String(rows)),
    shows: (wanted: string | RegExp) => expect.poll(() => screen(), { interval: 100, timeout: 40_000 }).toMatch(wanted),
  };
}

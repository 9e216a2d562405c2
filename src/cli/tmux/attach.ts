import { quote } from 'shell-quote';
import { CtxdError } from '../../core/errors.ts';
import { print } from '../terminal/output.ts';
import { isTerminal } from '../terminal/style.ts';
import { prepareSession, SESSION } from './session.ts';
import type { Tmux, TmuxCommand } from './tmux.ts';
import { mutex } from './turn.ts';

/** Joins the session on the board's window. The daemon is no part of it, so closing it stops nothing. */
export async function attach(tmux: Tmux): Promise<void> {
  const board = await mutex(tmux.project, () => prepareSession(tmux));
  await tmux.run(['select-window', '-t', board], ['select-pane', '-t', board]);
  // $TMUX starts with the socket of the server that this terminal belongs to.
  const around = process.env.TMUX;
  if (around?.startsWith(`${tmux.socket},`)) return;
  if (!isTerminal || !process.stdin.isTTY) {
    const direct = quote(['tmux', '-S', tmux.socket, 'attach']);
    return print(`The session is ready. Join it from a terminal with \`ctxd attach\`, or \`${direct}\`.`);
  }
  const hint: TmuxCommand = ['display-message', 'Inside your own tmux: press the prefix twice to reach this one.'];
  const exitCode = await tmux.interact(['attach-session', '-t', SESSION], ...(around ? [hint] : []));
  // A client also exits 1 when its server is ended under it, which is just one more way to close the session.
  if (exitCode !== 0 && (await tmux.succeeds(['has-session', '-t', SESSION]))) {
    throw new CtxdError('tmux could not use this terminal. `ctxd watch` shows the board without it.');
  }
}

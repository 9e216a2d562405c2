import { constants } from 'node:os';
import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { createElement, type ReactElement } from 'react';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { Board } from './board.ts';
import { followLive } from './live.ts';

/**
 * The board takes the alternate screen and has pastes marked. With wrapping off, a terminal that draws some emoji wider
 * than we count spoils one row and not the screen.
 */
const MODES = { enter: '\x1b[?1049h\x1b[?2004h\x1b[?7l\x1b[H', leave: '\x1b[?7h\x1b[?2004l\x1b[?1049l' };
const PASTE = { start: '\x1b[200~', end: '\x1b[201~' };
const CLEAR_TERMINAL = '\x1b[2J\x1b[3J\x1b[H';
/** A lone Escape counts as a key once nothing has followed it for this long. */
const ESCAPE_MS = 25;
/** The clocks move at this pace. Everything else is drawn when it happens. */
const TICK_MS = 1000;
/** What happens within this time shares a frame. A check that prints without a stop must not keep a core drawing. */
const FRAME_MS = { keys: 16, work: 250 };

/** Shows the board until the user quits, which ends the process. */
export async function showBoard(project: Project): Promise<void> {
  // Ink reads these as it loads. With the first two it would draw nothing, and with the last it looks for a debugger.
  for (const name of ['CI', 'CONTINUOUS_INTEGRATION', 'DEV']) delete process.env[name];
  const [{ render }, { Screen }, observed] = await Promise.all([
    import('ink'),
    import('./screen.tsx'),
    observe(project),
  ]);

  const draw = (): void => ink.rerender(screen());
  const redraw = coalesce(draw, FRAME_MS.keys);
  const showWork = coalesce(draw, FRAME_MS.work);
  const live = followLive(project, observed, (entries) => {
    board.noteEntries(entries);
    showWork();
  });
  const board: Board = new Board(project, live, {
    size: () => ({ width: process.stdout.columns || 80, height: process.stdout.rows || 24 }),
    redraw,
    quit: () => process.exit(),
  });
  const screen = (): ReactElement => createElement(Screen, board.render());

  process.stdout.write(MODES.enter);
  process.on('exit', () => process.stdout.write(MODES.leave));
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const ink = render(screen(), { stdout: withoutClearing(process.stdout), patchConsole: false });
  // Ink draws a last frame as it ends, which must still go to the alternate screen.
  process.prependListener('exit', () => ink.unmount());
  process.stdout.on('resize', redraw);
  readKeys(board, redraw);
  setInterval(() => board.tick(), TICK_MS);
}

/** Returns a function that runs the action after a delay, once for all the calls that come meanwhile. */
function coalesce(action: () => void, delayMs: number): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      action();
    }, delayMs);
  };
}

/** Ink clears the terminal before each full-screen frame, which flickers and erases the shell's scrollback. */
function withoutClearing(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  const overwriting = (frame: string): string => `\x1b[H\x1b[K${frame.replaceAll('\n', '\n\x1b[K')}`;
  const write = (text: string, done?: () => void): boolean =>
    stdout.write(text.startsWith(CLEAR_TERMINAL) ? overwriting(text.slice(CLEAR_TERMINAL.length)) : text, done);
  return new Proxy(stdout, { get: (target, name) => (name === 'write' ? write : Reflect.get(target, name)) });
}

/** Node reads the keys, since Ink 6 tells neither Backspace from Delete nor a paste from keys that give commands. */
function readKeys(board: Board, afterKey: () => void): void {
  let pasted: string | null = null;
  emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  process.stdin.setRawMode(true).on('keypress', (_text: unknown, key: Key) => {
    const { sequence = '' } = key;
    if (pasted !== null) pasted += sequence;
    else if (sequence === PASTE.start) pasted = '';
    else board.press(key);
    if (sequence.endsWith('~') && pasted?.endsWith(PASTE.end)) {
      board.paste(pasted.slice(0, -PASTE.end.length));
      pasted = null;
    }
    afterKey();
  });
}

import { constants } from 'node:os';
import { matchesKey, ProcessTerminal, parseKey, TUI } from '@mariozechner/pi-tui';
import { decodePrintableKey } from '@mariozechner/pi-tui/dist/keys.js';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { Board } from './board.ts';
import { followLive } from './live.ts';

/** With wrapping off, a terminal that draws some emoji wider than we count spoils one row and not the screen. */
const ALTERNATE_SCREEN = { enter: '\x1b[?1049h\x1b[?7l\x1b[H', leave: '\x1b[?7h\x1b[?1049l' };
const ERASE_SCROLLBACK = '\x1b[3J';
/** For the clocks. Everything else is drawn when it happens. */
const TICK_MS = 1000;

/** The library draws below the shell's prompt, and clears the scrollback at a resize. The board must leave both alone. */
class FullScreen extends ProcessTerminal {
  override write(data: string): void {
    super.write(data.replace(ERASE_SCROLLBACK, ''));
  }
}

/** Shows the board until the user quits, which ends the process. */
export async function showBoard(project: Project): Promise<void> {
  const terminal = new FullScreen();
  const screen = new TUI(terminal, true);
  const redraw = (): void => screen.requestRender();
  const live = followLive(project, await observe(project), (entries) => {
    board.noteEntries(entries);
    redraw();
  });
  const board: Board = new Board(project, live, {
    size: () => ({ width: terminal.columns, height: terminal.rows }),
    redraw,
    quit: () => process.exit(),
  });
  const component = {
    render: () => board.render(),
    invalidate() {},
    handleInput(data: string) {
      // Terminals with an extended keyboard protocol send even letters as escape sequences.
      const typed = decodePrintableKey(data) ?? data;
      board.press(keyName(typed), typed);
    },
  };
  screen.addChild(component);
  screen.setFocus(component);

  process.on('exit', () => {
    screen.stop();
    terminal.write(ALTERNATE_SCREEN.leave);
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  terminal.write(ALTERNATE_SCREEN.enter);
  screen.start();
  setInterval(() => board.tick(), TICK_MS);
}

/** `parseKey` does not know Home and End as tmux and the Linux console send them. */
function keyName(data: string): string {
  return parseKey(data) ?? (['home', 'end'] as const).find((key) => matchesKey(data, key)) ?? '';
}

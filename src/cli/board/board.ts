import type { Key } from 'node:readline';
import { messageOf } from '../../core/errors.ts';
import type { Command } from '../../core/schema/command.ts';
import type { Entry } from '../../core/schema/events.ts';
import { oneLine } from '../../core/text.ts';
import { submit } from '../../daemon/rpc/submit.ts';
import type { Project } from '../../files/project.ts';
import { clamp, type Frame, type KeyHint, keyLine, type Row, type Size, wrappedTo } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';
import { actionFor, HELP_LINES, keysFor } from './actions.ts';
import { type Item, type Items, listItems } from './items.ts';
import type { Live } from './live.ts';
import type { Tab } from './open-feature.ts';
import { OpenFeature } from './open-feature.ts';
import { overviewScreen } from './overview-screen.ts';
import { Pager } from './pager.ts';
import { Prompt } from './prompt.ts';

/** The board needs only this from the terminal that it is drawn on. */
interface Host {
  size(): Size;
  redraw(): void;
  quit(): void;
}

const NOTICE_MS = 6000;
const TAB_OF_KEY: Record<string, Tab> = { enter: 'details', return: 'details', d: 'diff', l: 'log' };

/** Turns keys into moves and commands, and the live state into rows. */
export class Board {
  /** Until the user moves, and again after Home, the cursor stays on the first row, which is the most urgent. */
  private cursor: { id: string; row: number } | null = null;
  private filter = '';
  private feedSizeSeen = 0;
  private open: OpenFeature | null = null;
  private help: Pager | null = null;
  private prompt: Prompt | null = null;
  private notice: { text: string; until: number } | null = null;
  /** Commands go in the order typed, and quitting waits for them. */
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly project: Project,
    private readonly live: Live,
    private readonly host: Host,
  ) {}

  render(): Frame {
    const { width, height } = this.host.size();
    const asked = this.prompt?.render(width);
    const footer = asked ? [asked.text] : this.footer(width);
    const body = this.body({ width, height: height - footer.length });
    return { width, height, body, footer, cursorColumn: asked?.cursorColumn };
  }

  /** Outside a prompt a paste does nothing, since its letters would be taken for commands. */
  paste(text: string): void {
    this.prompt?.paste(text);
  }

  press(pressed: Key): void {
    this.notice = null;
    const key = keyName(pressed);
    const distance = this.distanceOf(key);
    if (this.prompt) this.prompt.press(pressed);
    else if (key === 'ctrl+c' || (key === 'q' && !this.open && !this.help)) void this.sending.then(this.host.quit);
    else if (key === 'escape' || key === 'q') this.goBack();
    else if (distance !== undefined) this.move(distance);
    else if (key === '?') this.toggleHelp();
    else if (this.help) return;
    else if (key === 'p') this.togglePause();
    else if (key === '/' && !this.open) this.ask('Find', (text) => this.find(text));
    else this.actOnSelected(key);
  }

  noteEntries(entries: Entry[]): void {
    const { open } = this;
    if (open && entries.some((entry) => 'featureId' in entry && entry.featureId === open.id)) void open.refresh();
  }

  /** Moves the clocks on, lets a notice lapse, and reads an open log again if it has grown. */
  tick(): void {
    const { state, feed, status } = this.live;
    const hasGrown = feed.size !== this.feedSizeSeen && state.job?.featureId === this.open?.id;
    this.feedSizeSeen = feed.size;
    if (hasGrown && this.open?.tab === 'log') void this.open.refresh();
    const hasClock = state.pause?.until || (status.daemon.running && (state.job || state.activeId));
    if (hasClock || this.notice) this.host.redraw();
    if (this.notice && this.notice.until <= Date.now()) this.notice = null;
  }

  private body(size: Size): Row[] {
    if (this.help) return this.help.render('Keys', size);
    if (this.open) return this.open.render(size);
    const { live, filter } = this;
    return overviewScreen(
      { live, items: this.items(), selectedId: this.selected()?.id, filter, now: Date.now() },
      size,
    );
  }

  private footer(width: number): string[] {
    if (this.notice) return wrappedTo(` ${this.notice.text}`, { width, height: 3 });
    const back: KeyHint = ['esc', 'back'];
    const help: KeyHint = ['?', 'help'];
    if (this.help) return [keyLine([], [back], width)];
    const actions = keysFor(this.selected());
    if (this.open) return [keyLine([['tab', 'page'], ...actions, ['↑↓', 'scroll']], [help, back], width)];
    const pause: KeyHint = ['p', this.live.state.pause ? 'resume' : 'pause'];
    const keys: KeyHint[] = [
      ['↑↓', 'move'],
      ['enter', 'open'],
      ...actions,
      pause,
      ['/', 'find'],
      ['d', 'diff'],
      ['l', 'log'],
    ];
    return [keyLine(keys, [help, ['q', 'quit']], width)];
  }

  private items(filter = this.filter): Items {
    return listItems(this.live.status, filter);
  }

  private rows(filter = this.filter): Item[] {
    const { needing, looks, others } = this.items(filter);
    return [...needing, ...looks, ...others];
  }

  /** The cursor follows its feature from one section to another. If that is gone, it stays on the row. */
  private selected(): Item | undefined {
    const { open, cursor } = this;
    if (open) return this.rows('').find(({ id }) => id === open.id);
    const rows = this.rows();
    return rows.find(({ id }) => id === cursor?.id) ?? rows[clamp(cursor?.row ?? 0, 0, rows.length - 1)];
  }

  private distanceOf(key: string): number | undefined {
    const page = Math.max(1, Math.floor(this.host.size().height / (this.open ? 1 : 2)) - 3);
    const byLine = { up: -1, k: -1, down: 1, j: 1 };
    const toEdge = { home: -Infinity, g: -Infinity, end: Infinity, G: Infinity };
    const distances: Record<string, number> = { ...byLine, ...toEdge, pageup: -page, pagedown: page, space: page };
    return distances[key];
  }

  private move(distance: number): void {
    const pager = this.help ?? this.open?.pager;
    if (pager) {
      pager.scroll(distance);
      return;
    }
    const rows = this.rows();
    const selectedId = this.selected()?.id;
    const row = clamp(rows.findIndex(({ id }) => id === selectedId) + distance, 0, rows.length - 1);
    this.cursor = distance === -Infinity ? null : { id: rows[row]?.id ?? '', row };
  }

  private goBack(): void {
    if (this.help) this.help = null;
    else if (this.open) this.open = null;
    else this.filter = '';
  }

  private toggleHelp(): void {
    this.help = this.help ? null : new Pager();
    this.help?.show(HELP_LINES);
  }

  private togglePause(): void {
    if (this.live.state.pause) this.send({ op: 'resume' }, 'Resumed.');
    else this.send({ op: 'pause' }, 'Paused. A running step finishes first.');
  }

  private find(text: string): void {
    this.filter = text;
    const { needing, looks, others } = this.items();
    const match = this.rows().find(({ id }) => id.toLowerCase() === text.toLowerCase()) ?? looks[0] ?? others[0];
    if (match) this.cursor = { id: match.id, row: needing.length };
  }

  private actOnSelected(key: string): void {
    const item = this.selected();
    if (!item) return;
    const tab = this.tabFor(key);
    const action = actionFor(key, item);
    if (tab) this.open = new OpenFeature(this.project, item.id, tab, this.host.redraw);
    else if (typeof action === 'string') this.tell(paint.yellow(action));
    else if (action) {
      this.ask(action.question, (answer) => {
        const command = action.command(answer);
        if (command) this.send(command, action.done);
      });
    }
  }

  private tabFor(key: string): Tab | undefined {
    if (key === 'tab' || key === 'right') return this.open?.tabBeside(1);
    if (key === 'shift+tab' || key === 'left') return this.open?.tabBeside(-1);
    return TAB_OF_KEY[key];
  }

  private ask(question: string, onAnswer: (answer: string) => void): void {
    this.prompt = new Prompt(question, (answer) => {
      this.prompt = null;
      if (answer !== null) onAnswer(answer);
    });
  }

  private send(command: Command, done: string): void {
    this.sending = this.sending
      .then(() => submit(this.project, command))
      .then(
        ({ warnings }) => this.tell(paint.green(oneLine([done, ...warnings].join(' '), 600))),
        (error) => this.tell(paint.red(oneLine(messageOf(error), 600))),
      );
  }

  private tell(text: string): void {
    this.notice = { text, until: Date.now() + NOTICE_MS };
    this.host.redraw();
  }
}

/** A visible character is its own name, so that `n` and `N` differ. */
function keyName({ name = '', sequence = '', ctrl, meta, shift }: Key): string {
  if (/^[!-~]$/.test(sequence)) return sequence;
  if (name === 'escape') return name;
  return [ctrl && 'ctrl', meta && 'meta', shift && 'shift', name].filter(Boolean).join('+');
}

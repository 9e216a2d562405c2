import { createInterface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import truncate from 'cli-truncate';
import stringWidth from 'string-width';
import { oneLine, plain } from '../../core/text.ts';
import { paint } from '../terminal/output.ts';

/** A prompt asks a question on the board's last line. Enter gives the answer, and Escape or Ctrl-C gives null. */
export class Prompt {
  /** With no output of its own, readline only edits the line, by the keys that a shell has. */
  private readonly editor = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });

  constructor(
    private readonly question: string,
    onEnd: (answer: string | null) => void,
  ) {
    this.editor.once('line', (answer) => onEnd(answer.trim())).once('close', () => onEnd(null));
    // Without a listener, Ctrl-Z would suspend the board and leave the terminal in its modes.
    this.editor.on('SIGTSTP', () => {});
  }

  press(key: Key): void {
    const { name, sequence = '' } = key;
    if (name === 'escape') this.editor.close();
    else this.editor.write(/\p{Cc}/u.test(sequence) ? '' : sequence, key);
  }

  paste(text: string): void {
    this.editor.write(plain(text.replace(/[\r\n\t]+/g, ' ')), {});
  }

  /** A long answer scrolls sideways, so that the cursor stays in sight. */
  render(width: number): { text: string; cursorColumn: number } {
    const { line, cursor } = this.editor;
    const question = ` ${paint.bold(truncate(oneLine(this.question), Math.max(8, width - 12)))} > `;
    const room = Math.max(0, width - stringWidth(question) - 2);
    const start = question + truncate(line.slice(0, cursor), room, { position: 'start' });
    return { text: start + line.slice(cursor), cursorColumn: stringWidth(start) };
  }
}

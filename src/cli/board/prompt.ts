import { Input, visibleWidth } from '@mariozechner/pi-tui';
import { oneLine, plain } from '../../core/text.ts';
import { paint } from '../terminal/output.ts';

const PASTE = { start: '\x1b[200~', end: '\x1b[201~' };

/** A question on the board's last line. Enter gives the answer, and Escape gives null. */
export class Prompt {
  private readonly input = new Input();

  constructor(
    private readonly question: string,
    onEnd: (answer: string | null) => void,
  ) {
    this.input.focused = true;
    this.input.onSubmit = (answer) => onEnd(answer.trim());
    this.input.onEscape = () => onEnd(null);
  }

  type(data: string): void {
    if (!data.startsWith(PASTE.start)) {
      this.input.handleInput(data);
      return;
    }
    // The field would draw a pasted escape sequence as it is, and join pasted lines without a space.
    const pasted = data.slice(PASTE.start.length, -PASTE.end.length);
    this.input.handleInput(PASTE.start + plain(pasted.replace(/[\r\n]+/g, ' ')) + PASTE.end);
  }

  render(width: number): string {
    const question = ` ${paint.bold(oneLine(this.question, Math.max(8, width - 12)))} `;
    return question + this.input.render(width - visibleWidth(question)).join('');
  }
}

import type { Activity } from '../../core/schema/job.ts';
import { duration, oneLine } from '../../core/text.ts';
import { shortened } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';
import { activityText, GUTTER, outputText } from '../text/activity.ts';

const LINES_KEPT = 100;
const OUTPUT_CHARACTERS_KEPT = 8000;
const RED_OUTPUT_LINES = 3;

/** The feed keeps the end of what the running job has reported. A finished check shrinks to one line, so that all stay in sight. */
export class Feed {
  /** The size counts every activity, also those whose lines are gone. */
  size = 0;
  private settled: string[] = [];
  private check: { stage: string; command: string } | null = null;
  private output = '';

  add(activity: Activity): void {
    this.size++;
    switch (activity.type) {
      case 'check':
        this.check = activity;
        this.output = '';
        break;
      case 'output':
        // The output is joined before it is cleaned, since an escape sequence may span two chunks.
        this.output = (this.output + activity.text).slice(-OUTPUT_CHARACTERS_KEPT);
        break;
      case 'checked':
        this.settle(this.verdictLines(activity));
        this.check = null;
        this.output = '';
        break;
      default:
        this.settle(activityText(activity).split('\n').filter(Boolean));
    }
  }

  /** Gives the last `height` lines. The running check stays in sight above its output. */
  lines(height: number): string[] {
    if (height <= 0) return [];
    const running = this.check ? [`${paint.yellow('▸')} ${this.checkName(this.check.command)}`] : [];
    const before = [...this.settled, ...running];
    const room = Math.max(height - before.length, Math.floor(height / 3));
    return [...before, ...this.outputLines(room)].slice(-height);
  }

  private verdictLines({ command, red, durationMs }: Activity & { type: 'checked' }): string[] {
    const name = `${this.checkName(command)}  ${paint.dim(duration(durationMs))}`;
    if (red === null) return [`${paint.green('✓')} ${name}`];
    return [`${paint.red('✗')} ${name}  ${paint.red(oneLine(red))}`, ...this.outputLines(RED_OUTPUT_LINES)];
  }

  private checkName(command: string): string {
    const stage = this.check ? `${this.check.stage.padEnd('integration'.length)} ` : '';
    return paint.dim(stage) + oneLine(command);
  }

  private outputLines(most: number): string[] {
    const lines = outputText(this.output)
      .split('\n')
      .filter((line) => line.trim() !== '');
    return lines.slice(Math.max(0, lines.length - most)).map((line) => GUTTER + shortened(line));
  }

  private settle(lines: string[]): void {
    this.settled = [...this.settled, ...lines.slice(-LINES_KEPT).map(shortened)].slice(-LINES_KEPT);
  }
}

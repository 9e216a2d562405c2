import type { Entry } from '../../core/schema/events.ts';
import type { Activity } from '../../core/schema/job.ts';
import { duration, oneLine, plain } from '../../core/text.ts';
import { localTime, narrate, narrationLine } from '../../core/view/narrate.ts';
import { isAnswer } from '../../journal/activity.ts';
import { paint, withCommands } from '../terminal/output.ts';

/** The gutter sets a check's own output apart from ctxd's words and the agent's. */
export const GUTTER = paint.dim('  | ');

/** The text is safe for a terminal, and empty where there is nothing to read. */
export function activityText(activity: Exclude<Activity, { type: 'output' }>): string {
  switch (activity.type) {
    case 'tool':
      return `${paint.cyan(`> ${oneLine(activity.name)}`)} ${oneLine(activity.detail, 300)}`;
    case 'check':
      return `${paint.bold(`$ ${oneLine(activity.command, 300)}`)}  ${paint.dim(`[${activity.stage}]`)}`;
    case 'checked': {
      const verdict = activity.red === null ? paint.green('green') : paint.red(`red: ${oneLine(activity.red)}`);
      return `${verdict} ${paint.dim(`(${duration(activity.durationMs)})`)}`;
    }
    case 'progress':
      return paint.dim(oneLine(activity.text, 600));
    case 'text':
      return isAnswer(activity.text) ? '' : plain(activity.text).trimEnd();
  }
}

/** A progress bar redraws itself after a carriage return. Each drawing becomes a line, or they would run together. */
export function outputText(output: string): string {
  return plain(output.replace(/\r(?=[^\r\n])/g, '\n'));
}

const COLORS: Partial<Record<Entry['type'], (text: string) => string>> = {
  feature_passed: paint.green,
  feature_blocked: paint.red,
  attempt_failed: paint.red,
  paused: paint.yellow,
  agent_limited: paint.yellow,
};

/** Prints a line for an entry that means something to a person. */
export function printStep(entry: Entry): void {
  const line = stepLine(entry);
  if (line) process.stdout.write(`${line}\n`);
}

/** A line without colour suits stderr or a pipe. */
export function plainStepLine(entry: Entry): string | null {
  const narration = narrate(entry);
  return narration && narrationLine(entry.at, narration);
}

export function stepLine(entry: Entry): string | null {
  const line = plainStepLine(entry);
  if (!line) return null;
  const time = localTime(entry.at);
  return paint.dim(time) + (COLORS[entry.type] ?? withCommands)(line.slice(time.length));
}

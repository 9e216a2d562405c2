import type { Entry } from '../../core/schema/events.ts';
import { localTime, narrate, narrationLine } from '../../core/view/narrate.ts';
import { paint, withCommands } from '../terminal/style.ts';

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

/** The same without colour, for stderr or a pipe. */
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

import type { Entry } from '../../core/events.ts';
import { localTime, narrate, narrationLine } from '../../core/narrate.ts';
import { paint, withCommands } from '../terminal/style.ts';

const COLORS: Partial<Record<Entry['type'], (text: string) => string>> = {
  feature_passed: paint.green,
  feature_blocked: paint.red,
  attempt_failed: paint.red,
  paused: paint.yellow,
  agent_limited: paint.yellow,
};

/** Prints a line for an entry that means something to a person: on stdout in colour, or plainly through `write`. */
export function printStep(entry: Entry, write?: (line: string) => void): void {
  const narration = narrate(entry);
  if (!narration) return;
  if (write) write(narrationLine(entry.at, narration));
  else process.stdout.write(`${stepLine(entry)}\n`);
}

export function stepLine(entry: Entry): string | null {
  const narration = narrate(entry);
  if (!narration) return null;
  const time = localTime(entry.at);
  const words = narrationLine(entry.at, narration).slice(time.length);
  return paint.dim(time) + (COLORS[entry.type] ?? withCommands)(words);
}

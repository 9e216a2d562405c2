import type { Entry } from '../core/events.ts';
import { narrate, narrationLine } from '../core/narrate.ts';
import { print } from './output.ts';

export function printStep(entry: Entry, write: (line: string) => void = print): void {
  const narration = narrate(entry);
  if (narration) write(narrationLine(entry.at, narration));
}

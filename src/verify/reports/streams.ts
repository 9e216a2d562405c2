import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';

/** Every line that a runner is known by is far shorter. The cap keeps each pattern's time bounded. */
const LONGEST_LINE = 1000;
/** A line that comes more often in a row is a loop's, and millions of them would fill the memory. */
const MOST_REPEATS = 100_000;
/** Turborepo's `web:test: `, pnpm's `packages/web test: ` and concurrently's `[0] `. */
const PREFIX = /^(?:[\w@/.-]+:[a-z][\w:-]{0,40}:|[\w@/.-]+ test[\w:-]*:|\[[\w:-]+\]) /;
const GoEvent = z.object({ Package: z.string(), Output: z.string() });

/**
 * The lines of each program that wrote to the output, by the prefix that a task runner gave them; the key of the rest
 * is empty. Blank lines and colours are dropped.
 */
export function splitStreams(output: string): Map<string, string[]> {
  const streams = new Map<string, string[]>();
  const goPackages = new Map<string, string[]>();
  for (const raw of linesOf(output)) {
    const line = raw.slice(0, LONGEST_LINE).trimEnd();
    const event = line.startsWith('{"Time":') && line.endsWith('}') ? goEvent(line) : null;
    const prefix = PREFIX.exec(line)?.[0] ?? '';
    if (event) append(goPackages, event.Package, event.Output.trimEnd());
    else if (line) append(streams, prefix, line.slice(prefix.length));
  }
  // `go test -json` wraps the usual lines, and mixes those of packages that run at once.
  for (const line of [...goPackages.values()].flat()) append(streams, '', line);
  return streams;
}

function* linesOf(output: string): Generator<string> {
  let last = '';
  let repeats = 0;
  for (const [line] of stripVTControlCharacters(output).matchAll(/[^\r\n]+/g)) {
    repeats = line === last ? repeats + 1 : 0;
    last = line;
    if (repeats < MOST_REPEATS) yield line;
  }
}

function goEvent(line: string): z.infer<typeof GoEvent> | null {
  return GoEvent.safeParse(parseObject(line)).data ?? null;
}

function append(lists: Map<string, string[]>, key: string, line: string): void {
  const list = lists.get(key);
  if (list) list.push(line);
  else lists.set(key, [line]);
}

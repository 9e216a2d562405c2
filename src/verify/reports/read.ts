import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';
import { appendTo, groupBy, memoized } from '../../core/lists.ts';
import { directoryOf, mentionedRunners, plainRunners, selectsTests } from './command.ts';
import { parseNodeJunit } from './junit.ts';
import { bun } from './readers/bun.ts';
import { cargo } from './readers/cargo.ts';
import { go } from './readers/go.ts';
import { jest } from './readers/jest.ts';
import { mocha } from './readers/mocha.ts';
import { nextest } from './readers/nextest.ts';
import { nodeSpec, nodeTap, silentDirectRun } from './readers/node.ts';
import { playwright } from './readers/playwright.ts';
import { pytest } from './readers/pytest.ts';
import { tape } from './readers/tape.ts';
import { unittest } from './readers/unittest.ts';
import { vitest } from './readers/vitest.ts';
import { failuresIn } from './report.ts';
import { newRun, type ObservedTests, type Reported, type Run, type Runner, type RunnerContext } from './run.ts';

const READERS = [nodeTap, nodeSpec, vitest, jest, mocha, pytest, unittest, cargo, nextest, go, bun, tape, playwright];
/** Before each script, npm and pnpm print two such lines, its name and its command. Yarn prints one. */
const ECHOED_SCRIPT = /^[>$] /;

/** Returns every test run that a command reported or printed, or null if no runner is recognised. */
export function readTests(
  output: string,
  given: RunnerContext,
  reports: readonly Reported[] = [],
): ObservedTests | null {
  const context = withFileCache(given);
  const reported = reports.flatMap((each) => (typeof each === 'function' ? each(given.command ?? '', output) : each));
  const streams = splitStreams(output);
  const unprefixed = streams.get('') ?? [];
  streams.delete('');
  const own = readStream(unprefixed, context);
  // A task runner prints no summary of its own, so beside one, prefixed lines are some test's log.
  const isLog = own.some((run) => run.finished && !run.doubtful);
  const prefixed = [...streams.values()].flatMap((lines) => readStream(lines, context));
  const printed = [...own, ...prefixed.map((run) => (isLog ? { ...run, doubtful: true } : run))];
  if (printed.length === 0) printed.push(...parseNodeJunit(stripVTControlCharacters(output), context));
  const scripts = [unprefixed, ...streams.values()].flatMap((lines) =>
    lines.filter((line) => ECHOED_SCRIPT.test(line)),
  );
  const lastCommand = scripts.at(-1)?.replace(ECHOED_SCRIPT, '') ?? context.command ?? '';
  const runs = preferReports(reported, printed, mentionedRunners([context.command, ...scripts].join('\n')));
  if (runs.length === 0) runs.push(...silentDirectRun(lastCommand, context));
  // tape prints nothing until every file has loaded.
  if (runs.length === 0 && plainRunners(lastCommand).includes('tape')) runs.push(newRun('tape', { finished: false }));
  return runs.length > 0 ? { runs, filtered: scripts.some(selectsTests) } : null;
}

/**
 * A runner's reports replace its text, unless the text shows runs that they lack: a script may reset the environment, or
 * start a container. A report that neither the command nor the text accounts for may come from a run inside some test.
 */
function preferReports(reported: readonly Run[], printed: readonly Run[], mentioned: readonly Runner[]): Run[] {
  const certain = printed.filter((run) => !run.doubtful);
  const expected = new Set<Runner>([...mentioned, ...certain.map(({ runner }) => runner), 'JUnit', 'Maven', 'Gradle']);
  const hasKnownRun = certain.length > 0 || reported.some(({ runner }) => expected.has(runner));
  const kept = [...groupBy(reported, ({ runner }) => runner)].flatMap(([runner, runs]) => {
    const shown = printed.filter(
      (run) => run.runner === runner && run.finished && !(run.doubtful && failuresIn(run) > 0),
    ).length;
    // A runner that stops at a load error reports nothing, and its text says more.
    const telling = runs.filter((run) => run.finished || run.flaw || run.tests.length > 0);
    if (telling.length < shown) return [];
    const isInDoubt = (run: Run): boolean => !expected.has(runner) && (hasKnownRun || failuresIn(run) > 0);
    return runs.map((run) => ({ ...run, doubtful: run.doubtful || isInDoubt(run) }));
  });
  const runs = [...printed.filter((run) => !kept.some(({ runner }) => runner === run.runner)), ...kept];
  const known = runs.filter(({ runner }) => runner !== 'JUnit');
  return runs.filter((run) => run.runner !== 'JUnit' || !known.some((other) => isSameRun(run, other)));
}

/** `verify.report` may name the file of a runner that ctxd knows anyway, whose tests must not count twice. */
function isSameRun(junit: Run, other: Run): boolean {
  const title = junit.tests[0]?.key.split(/[ >]+/).at(-1);
  const isAsLong = junit.passed === other.passed && junit.failed === other.failed;
  return isAsLong && title !== undefined && other.tests.some(({ name }) => name.endsWith(title));
}

function readStream(lines: readonly string[], context: RunnerContext): Run[] {
  const text = lines.join('\n');
  const runs = READERS.flatMap((reader) => (reader.sign.test(text) ? reader.read(lines, context) : []));
  return outermost(runs, lines);
}

/**
 * Tests of tools print other runners' output. What lies between a run's heading and its summary is dropped. A run with
 * no heading could have begun anywhere in its script, so whatever precedes it there is in doubt.
 */
function outermost(runs: readonly Run[], lines: readonly string[]): Run[] {
  const kept: Run[] = [];
  let enclosedAfter = Infinity;
  let doubtfulAfter = Infinity;
  for (const run of runs.toSorted((a, b) => b.end - a.end)) {
    if (run.end > enclosedAfter) continue;
    kept.push(run.end > doubtfulAfter ? { ...run, doubtful: true } : run);
    if (!run.finished) continue;
    if (run.start !== null) enclosedAfter = run.start;
    else if (run.end <= doubtfulAfter) doubtfulAfter = scriptStart(lines, run.end);
  }
  return kept.reverse();
}

function scriptStart(lines: readonly string[], from: number): number {
  const isEcho = (at: number): boolean => ECHOED_SCRIPT.test(lines[at] ?? '');
  let index = from;
  while (index >= 0 && !(isEcho(index) && isEcho(index + 1))) index--;
  return index;
}

/** Reads each file once. Runners print paths relative to where they ran, which a leading `cd` changes. */
function withFileCache(context: RunnerContext): RunnerContext {
  const directory = directoryOf(context.command ?? '');
  const known = new Map<string, string | null>();
  const readFile = (path: string): string | null =>
    memoized(known, path, () => context.readFile(path.startsWith('/') ? path : join(directory, path)));
  return { ...context, readFile };
}

/** Every line that a runner is known by is far shorter. The cap keeps each pattern's time bounded. */
const LONGEST_LINE = 1000;
/** A line that comes more often in a row is a loop's, and millions of them would fill the memory. */
const MOST_REPEATS = 100_000;
/**
 * Task runners prefix each line: Turborepo with `web:test: `, pnpm with `packages/web test: `, concurrently with `[0]
 * `.
 */
const PREFIX = /^(?:[\w@/.-]+:[a-z][\w:-]{0,40}:|[\w@/.-]+ test[\w:-]*:|\[[\w:-]+\]) /;
const GoEvent = z.object({ Package: z.string(), Output: z.string() });

/**
 * Returns the lines of each program that wrote to the output, by the prefix that a task runner gave them; the key of
 * the rest is empty. Blank lines and colours are dropped.
 */
export function splitStreams(output: string): Map<string, string[]> {
  const streams = new Map<string, string[]>();
  const goPackages = new Map<string, string[]>();
  for (const raw of linesOf(output)) {
    const line = raw.slice(0, LONGEST_LINE).trimEnd();
    const event = line.startsWith('{"Time":') && line.endsWith('}') ? goEvent(line) : null;
    const prefix = PREFIX.exec(line)?.[0] ?? '';
    if (event) appendTo(goPackages, event.Package, event.Output.trimEnd());
    else if (line) appendTo(streams, prefix, line.slice(prefix.length));
  }
  // `go test -json` wraps the usual lines, and mixes those of packages that run at once.
  for (const line of [...goPackages.values()].flat()) appendTo(streams, '', line);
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

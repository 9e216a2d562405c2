import { count, excerpt, oneLine, plain } from '../../core/text.ts';
import type { ObservedTests } from './run.ts';

const MOST_DESCRIBED = 10;
const MOST_NAMED = 30;
const LONGEST_MESSAGE = 1200;
/** The failures may take this share of the room. The rest of the output may hold a compiler's errors, or a log. */
const FAILURES_SHARE = 0.7;
/** A shorter line, such as a closing brace, may recur by chance. */
const SHORTEST_REPEAT = 8;

/** This leaves room for the heading of the rest, and for the note of a cut. */
const LABELS = 120;

const FRAME = /^\s*(at \S|File ".*", line \d|\d+: \S+::|\S+ \((node:|file:|\/).*:\d+\)$)/;
/** These frames lie in a runtime, a runner or a library, where the Worker has nothing to change. */
const FOREIGN =
  /\bnode:|node_modules\/|site-packages\/|\/rustc\/|\d: (std|core|__rustc)::|<anonymous>\)$|at (java\.base\/|(worker\.)?org\.(junit|apache\.maven|gradle|opentest4j)\.)/;
const PASSING =
  /^\s*(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP): |PASS(ED)?( |$)|ok {2}\t|\? {3}\t|ok \d+ |[✓✔] |\(pass\) |test .* \.\.\. ok$|running 1 test$|test result: ok|stdout ─|# Subtest: |duration_ms: |type: '(test|suite)'$|(---|\.\.\.)$)/;

/**
 * Returns a red check's output for someone who must fix it: the failing tests and their messages, and then whatever else
 * it printed, without the passes and without anything twice.
 */
export function describeFailures(tests: ObservedTests | null, output: string, room: number): string {
  const runs = tests?.runs.filter((run) => !run.doubtful) ?? [];
  const failures = runs.flatMap((run) => [
    ...run.brokenFiles.map(({ file, message }) => ({ title: `${file} failed as a whole`, message })),
    ...run.tests
      .filter(({ outcome }) => outcome === 'failed')
      .map(({ name, file, message }) => ({
        title: file && !name.includes(file) ? `${name} (${file})` : name,
        message,
      })),
  ]);
  if (failures.length === 0) return excerpt(output, room);

  const shown = new Set<string>();
  const messages = new Set<string>();
  const blocks: string[] = [];
  let left = room * FAILURES_SHARE;
  // A suite or a parent test fails with its children, and has nothing of its own to say.
  const ordered = failures.toSorted((a, b) => Number(!a.message) - Number(!b.message));
  for (const { title, message = '' } of ordered.slice(0, MOST_NAMED)) {
    const heading = `FAILED ${oneLine(title)}`;
    if (heading.length > left) break;
    const lines = messages.size < MOST_DESCRIBED ? trimMessage(message, shown) : [];
    const text = excerpt(lines.map((line) => `  ${line}`).join('\n'), LONGEST_MESSAGE);
    const block = [heading, messages.has(text) ? '  The same message as above.' : text].filter(Boolean).join('\n');
    const fits = block.length <= left;
    blocks.push(fits ? block : heading);
    left -= (blocks.at(-1)?.length ?? 0) + 1;
    if (!fits || !text) continue;
    messages.add(text);
    for (const line of lines) shown.add(line.trim());
  }
  if (blocks.length < failures.length) blocks.push(`And ${count(failures.length - blocks.length, 'more failure')}.`);
  const head = blocks.join('\n');
  return `${head}\n\nThe rest of the output, without passes and repeats:\n${excerpt(trimOutput(output, shown), room - head.length - LABELS)}`;
}

function trimMessage(message: string, shown: ReadonlySet<string>): string[] {
  const lines = plain(message)
    .split('\n')
    .filter((line) => line.trim() !== '');
  return lines.filter((line) => !FRAME.test(line) || !(FOREIGN.test(line) || shown.has(line.trim())));
}

function trimOutput(output: string, shown: Set<string>): string {
  const kept: string[] = [];
  for (const [line] of plain(output).matchAll(/[^\n]+/g)) {
    const text = line.trim();
    if (text === '' || PASSING.test(line) || shown.has(text)) continue;
    if (FRAME.test(line) && (FOREIGN.test(line) || shown.has(`at ${text}`))) continue;
    if (text.length >= SHORTEST_REPEAT) shown.add(text);
    kept.push(line);
  }
  return kept.join('\n');
}

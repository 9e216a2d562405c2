import { sumOf } from '../../core/lists.ts';
import type { TestReport } from '../../core/schema/test-report.ts';
import { count, listed } from '../../core/text.ts';
import { cutsOutput, namesTestFile, plainRunners, printsOnlyFailures, selectsTests, wantsNoPasses } from './command.ts';
import { whyWorse } from './compare.ts';
import { failedNames, failuresIn } from './report.ts';
import type { ObservedTests, Run } from './run.ts';

const MOST_SHOWN = 3;

/**
 * Asked of a command that exited 0: why that cannot be believed, or null if it can. `before` is the same command's
 * report from before the work was done.
 */
export function whyNotGreen(tests: ObservedTests | null, before: TestReport | null, command: string): string | null {
  if (wantsNoPasses(command)) return null;
  const runs = tests?.runs ?? [];
  const certain = runs.filter((run) => !run.doubtful);
  if (cutsOutput(command)) return whyFailing(certain);
  const seenBefore = printsOnlyFailures(command) ? [] : (before?.byRunner ?? []);
  const hints = { filtered: selectsTests(command) || (tests?.filtered ?? false), sameTests: namesTestFile(command) };
  const reasons = [
    whyUnfinished(certain),
    whyFailing(certain),
    whyAbsent(runs, [...seenBefore.map(({ runner }) => runner), ...plainRunners(command)]),
    ...seenBefore.map((earlier) => whyWorse(runs, earlier, hints)),
    runs.length > 0 ? whyNoneRan(runs) : null,
    whyGoIsQuiet(runs, before, command),
  ];
  return reasons.find((reason) => reason !== null) ?? null;
}

function whyUnfinished(runs: readonly Run[]): string | null {
  const run = runs.find(({ finished }) => !finished);
  return run ? `${run.runner} stopped before its tests were done: something exited early.` : null;
}

function whyFailing(runs: readonly Run[]): string | null {
  const failing = runs.filter((run) => failuresIn(run) > 0);
  if (!failing[0]) return null;
  const names = failedNames(failing);
  const which = names.length > 0 ? `: ${listed(names, MOST_SHOWN)}` : '';
  return `${failing[0].runner} reported ${count(sumOf(failing, failuresIn), 'failure')}${which}.`;
}

function whyAbsent(runs: readonly Run[], expected: readonly string[]): string | null {
  const absent = expected.find((runner) => !runs.some((run) => run.runner === runner && run.finished));
  return absent ? `${absent} reported no results: it exited early or never started.` : null;
}

function whyNoneRan(runs: readonly Run[]): string | null {
  if (runs.some((run) => run.passed > 0)) return null;
  const empty = runs.flatMap((run) => run.emptyFiles);
  if (empty.length > 0) return `No test ran: ${listed(empty, MOST_SHOWN)} exited before any could.`;
  const skipped = sumOf(runs, (run) => run.skipped);
  return `No test ran${skipped > 0 ? ` (${skipped} skipped or filtered out)` : ''}.`;
}

/** A bare `ok` is all that Go prints after an exit in `init`, but also all it prints where a script resets GOFLAGS. */
function whyGoIsQuiet(runs: readonly Run[], before: TestReport | null, command: string): string | null {
  const packages = runs.filter((run) => run.runner === 'go test');
  if (packages.length === 0 || packages.some((run) => run.tests.length > 0)) return null;
  const failures = before?.byRunner.find(({ runner }) => runner === 'go test')?.failures ?? [];
  const namedTests = failures.some(({ stable }) => stable);
  const shouldName = namedTests || plainRunners(command).includes('go test');
  return shouldName ? 'go test ran no test: the package exited early, as in init or TestMain.' : null;
}

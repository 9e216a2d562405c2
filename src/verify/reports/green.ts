import { sumOf } from '../../core/lists.ts';
import type { FailedTest, RunnerReport, TestReport } from '../../core/schema/test-report.ts';
import { count, listed } from '../../core/text.ts';
import { cutsOutput, namesTestFile, plainRunners, printsOnlyFailures, selectsTests, wantsNoPasses } from './command.ts';
import { failedNames, failuresIn } from './report.ts';
import { type ObservedTests, type Run, timesByKey } from './run.ts';

const MOST_SHOWN = 3;

/** Returns why exit code 0 cannot be believed, if it cannot. `before` is the command's report from before the work. */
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
    certain.length > 0 ? whyNoneRan(runs) : null,
    whyGoIsQuiet(runs, before, command),
  ];
  return reasons.find((reason) => reason !== null) ?? null;
}

function whyUnfinished(runs: readonly Run[]): string | null {
  const run = runs.find(({ finished }) => !finished);
  return run ? (run.flaw ?? `${run.runner} stopped before its tests were done: something exited early.`) : null;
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

interface Hints {
  /** The command selects tests, so a file may honestly run none. */
  filtered: boolean;
  /** The command runs only pinned files, so no test can have been removed honestly. */
  sameTests: boolean;
}

/** Returns why one runner's green does not answer what the same runner showed before the work, or null if it does. */
function whyWorse(all: readonly Run[], before: RunnerReport, hints: Hints): string | null {
  const runs = all.filter((run) => run.runner === before.runner);
  const passed = timesByKey(runs, 'passed');
  const unconfirmed = before.failures.filter(({ key, ran }) => (passed.get(key) ?? 0) < ran);
  const allConfirmed = before.failures.length > 0 && unconfirmed.length === 0;
  return (
    whyFileIsIdle(runs, before, hints) ??
    whyNotPassed(runs, unconfirmed) ??
    (allConfirmed ? null : whyFewer(runs, before, unconfirmed, hints))
  );
}

function whyNotPassed(runs: readonly Run[], unconfirmed: readonly FailedTest[]): string | null {
  const skips = timesByKey(runs, 'skipped');
  const skipped = unconfirmed.find((failure) => (skips.get(failure.key) ?? 0) > failure.skipped);
  if (skipped) return `The test "${skipped.name}" failed before, and is now skipped instead of passing.`;
  const namesPasses = runs.every((run) => run.tests.filter((test) => test.outcome === 'passed').length >= run.passed);
  const missing = namesPasses && unconfirmed.find(({ stable }) => stable);
  if (!missing) return null;
  return `The test "${missing.name}" failed before, and now did not run: it was skipped, filtered out or cut off by an early exit.`;
}

/** Counts decide for runners that name no passes, for names that vary, and for refactors, where nothing failed. */
function whyFewer(runs: readonly Run[], before: RunnerReport, unconfirmed: FailedTest[], hints: Hints): string | null {
  const passed = sumOf(runs, (run) => run.passed);
  if (passed >= before.ran) return null;
  const shortfall = `${before.runner} ran ${count(before.ran, 'test')} before, and now passed only ${passed}`;
  const newlySkipped = sumOf(runs, (run) => run.skipped) - before.skipped;
  if (newlySkipped > 0) return `${shortfall}, with ${newlySkipped} more skipped or filtered out.`;

  // Tests do go honestly: parameters come from the code, and obsolete tests in other files are deleted.
  const files = new Set(runs.flatMap((run) => run.passedFiles));
  const stableIsGone = unconfirmed.some(({ stable, file }) => stable && !(files.size > 1 && files.has(file ?? '')));
  // But of all the runners, only `node --test` shows no other sign of an exit in the middle of a file.
  const mayHaveExited = before.runner === 'node:test' && (unconfirmed.length > 0 || hints.sameTests);
  return stableIsGone || mayHaveExited ? `${shortfall}: the rest were left out or cut off by an early exit.` : null;
}

/** A file that did not load before named no tests, so it is held to having run some, and to its end. */
function whyFileIsIdle(runs: readonly Run[], before: RunnerReport, { filtered }: Hints): string | null {
  // Since version 22, Node shows a file whose tests were all filtered out just as it shows one that exited.
  if (filtered && before.runner !== 'go test') return null;
  const failedFiles = new Set([...before.brokenFiles, ...before.failures].map(({ file }) => file));
  const isNews = (file: string): boolean => !before.emptyFiles.includes(file) && before.ran > 0;
  const empty = runs.flatMap((run) => run.emptyFiles).find((file) => failedFiles.has(file) || isNews(file));
  if (empty) return `${empty} exited before any of its tests ran.`;

  const titles = new Set(runs.flatMap((run) => run.tests).map((test) => test.key));
  const cut = before.brokenFiles.find(({ lastTitle }) => lastTitle !== null && !titles.has(lastTitle));
  if (cut) return `${cut.file} exited before its test "${cut.lastTitle}" was done.`;

  // One broken library breaks many files, and some of those may always have been skipped.
  const [broken, another] = before.brokenFiles;
  const passedFiles = runs.flatMap((run) => run.passedFiles);
  if (!broken || another || passedFiles.length === 0 || passedFiles.includes(broken.file)) return null;
  const skipsMore = sumOf(runs, (run) => run.skipped) > before.skipped;
  return skipsMore ? `${broken.file} did not load before, and now its tests are skipped instead of passing.` : null;
}

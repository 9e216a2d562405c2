import { groupBy, sumOf } from '../../core/lists.ts';
import type { FailedTest, RunnerReport, TestReport } from '../../core/schema/test-report.ts';
import { oneLine } from '../../core/text.ts';
import { type ObservedTests, type Run, timesByKey } from './run.ts';

const MOST_NAMES = 20;
const LONGEST_NAME = 160;

export function reportOf(tests: ObservedTests): TestReport {
  const certain = tests.runs.filter((run) => !run.doubtful);
  const byRunner = [...groupBy(certain, (run) => run.runner)].map(([runner, runs]) => reportOfRunner(runner, runs));
  // A failure in a run that is in doubt is most likely one that a test printed on purpose.
  const counted = tests.runs.filter((run) => !run.doubtful || failuresIn(run) === 0);
  return {
    runners: [...new Set(counted.filter((run) => run.finished || !run.doubtful).map((run) => run.runner))],
    passed: sumOf(counted, (run) => run.passed),
    failed: sumOf(counted, failuresIn),
    skipped: sumOf(counted, (run) => run.skipped),
    failedNames: failedNames(certain),
    byRunner,
  };
}

export function failuresIn(run: Run): number {
  return run.failed + run.brokenFiles.length;
}

export function failedNames(runs: readonly Run[]): string[] {
  const names = runs.flatMap((run) => [
    ...run.tests.filter((test) => test.outcome === 'failed').map((test) => test.name),
    ...run.brokenFiles.map(({ file }) => file),
  ]);
  return [...new Set(names)].slice(0, MOST_NAMES).map((name) => oneLine(name, LONGEST_NAME));
}

function reportOfRunner(runner: string, runs: readonly Run[]): RunnerReport {
  return {
    runner,
    ran: sumOf(runs, (run) => run.passed + run.failed),
    skipped: sumOf(runs, (run) => run.skipped),
    failures: failuresOf(runs),
    brokenFiles: runs
      .flatMap((run) => run.brokenFiles)
      .slice(0, MOST_NAMES)
      .map(({ file, lastTitle }) => ({ file, lastTitle })),
    emptyFiles: runs.flatMap((run) => run.emptyFiles).slice(0, MOST_NAMES),
  };
}

function failuresOf(runs: readonly Run[]): FailedTest[] {
  const [passed, failed, skipped] = [
    timesByKey(runs, 'passed'),
    timesByKey(runs, 'failed'),
    timesByKey(runs, 'skipped'),
  ];
  const failures = runs.flatMap((run) => run.tests).filter((test) => test.outcome === 'failed');
  const distinct = new Map(failures.map((test) => [test.key, test]));
  return [...distinct.values()].slice(0, MOST_NAMES).map(({ name, key, file, stable }) => ({
    name: oneLine(name, LONGEST_NAME),
    key,
    file: file ?? null,
    ran: (passed.get(key) ?? 0) + (failed.get(key) ?? 0),
    skipped: skipped.get(key) ?? 0,
    stable: stable ?? false,
  }));
}

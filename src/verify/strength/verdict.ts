import { type Check, type Execution, whyRed } from '../checks/check.ts';

/** Compilers and interpreters say in these ways that the code never ran. */
const DOES_NOT_BUILD =
  /\b(Syntax|Indentation)Error\b|error TS\d+|error\[E\d+\]|could not compile|\[(build|setup) failed\]|Transform failed/;

/**
 * Says whether a verifier noticed that the code was broken on purpose. Only a case that was red before any work counts,
 * if any was named then. Returns null where the run cannot tell, as when the code did not build or load.
 */
export function colourOf(check: Check, execution: Execution | undefined): 'red' | 'green' | null {
  if (!execution || execution.timedOut) return null;
  if (whyRed({ ...check, before: null }, execution) === null) return 'green';
  const runs = execution.tests?.runs.filter(({ doubtful }) => !doubtful) ?? [];
  const tests = runs.flatMap((run) => run.tests);
  const failed = new Set(tests.filter(({ outcome }) => outcome === 'failed').map(({ key }) => key));
  if (failed.size === 0) {
    const didNotLoad =
      runs.some(({ brokenFiles }) => brokenFiles.length > 0) &&
      (check.before?.byRunner ?? []).some(({ failures }) => failures.length > 0);
    return didNotLoad || DOES_NOT_BUILD.test(execution.output) ? null : 'red';
  }
  const before = check.before?.byRunner ?? [];
  const wanted = before.flatMap(({ failures }) => failures);
  // The list is capped, and a file that did not load named none of its cases.
  const isWhole =
    wanted.length > 0 && wanted.length >= (check.before?.failed ?? 0) && wanted.every(({ stable }) => stable);
  if (!isWhole || wanted.some(({ key }) => failed.has(key))) return 'red';
  // A panic in an old case ends Go's whole test program, so the new one may never have run.
  const passed = new Set(tests.filter(({ outcome }) => outcome === 'passed').map(({ key }) => key));
  const namesNoPass = passed.size === 0 && runs.some((run) => run.passed > 0 && run.finished);
  return namesNoPass || wanted.every(({ key }) => passed.has(key)) ? 'green' : null;
}

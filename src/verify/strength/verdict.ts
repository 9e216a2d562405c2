import { type Check, type Execution, whyRed } from '../checks/check.ts';
import { descendants, isFunction } from '../syntax/nodes.ts';
import { parse } from '../syntax/parse.ts';
import type { FileText } from './trials.ts';

/** Compilers and interpreters say in these ways that the code never ran. */
const DOES_NOT_BUILD =
  /\b(Syntax|Indentation)Error\b|error TS\d+|error\[E\d+\]|could not compile|\[(build|setup) failed\]|Transform failed/;
const ASSERTION = /\bAssertionError\b/;
/** Python and Go name the code that runs while a module loads. JavaScript gives only a line and a column. */
const PYTHON_LOADS = /([^\s"]+\.py)(?:", line \d+,|:\d+:) in <module>/g;
const GO_LOADS = /^\S+\.init(\.\d+)?\(\)$/m;
const JAVASCRIPT_FRAME = /([^\s(]+\.[cm]?[jt]sx?):(\d+):(\d+)/g;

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
    // A script that names no cases fails as a whole file, so only a failed assertion shows that it ran.
    const namedCases = (check.before?.byRunner ?? []).some(({ failures }) => failures.length > 0);
    const didNotLoad =
      runs.some(({ brokenFiles }) => brokenFiles.length > 0) && (namedCases || !ASSERTION.test(execution.output));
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

/**
 * Says whether a stack trace passes through the top level of one of these files. The file then broke while it loaded, which
 * fails any test, also one that loads it inside a case or has no runner.
 */
export async function brokeOnLoad(output: string, files: readonly FileText[]): Promise<boolean> {
  if (GO_LOADS.test(output)) return true;
  for (const { path, text } of files) {
    const isHere = ([, place = '']: string[]): boolean =>
      `/${place}`.endsWith(`/${path}`) && !/\/node_modules\/|(^|\/)tests?\/[^/]+$/.test(place);
    if ([...output.matchAll(PYTHON_LOADS)].some(isHere)) return true;
    const frames = [...output.matchAll(JAVASCRIPT_FRAME)].filter(isHere);
    const root = frames.length > 0 ? (await parse(path, text))?.root : undefined;
    if (!root) continue;
    const functions = descendants(root).filter((node) => isFunction(node) || node.type === 'class_body');
    const lines = text.split('\n');
    const offsets = frames.map(
      ([, , line, column]) => [...lines.slice(0, Number(line) - 1), ''].join('\n').length + Number(column) - 1,
    );
    if (offsets.some((at) => !functions.some(({ start, end }) => start <= at && at < end))) return true;
  }
  return false;
}

import { basename } from 'node:path';
import { directFile } from '../command.ts';
import { newRun, type Run, type RunnerContext, type SeenTest } from '../run.ts';
import { hasTitle, markStable } from './javascript.ts';

/** A result as node:test prints it: of a test, of a suite, or of a whole file that reported nothing else. */
export interface NodeResult extends SeenTest {
  isTopLevelLeaf: boolean;
}

const SCRIPT = /\.[cm]?[jt]sx?$/;
/** A statement that loads node:test. Its first group is what it binds. */
const LOADS =
  /^[ \t]*(?:import|const|let|var)\b([\w\s{},*:$]{0,300}?)(?:from\s*|=\s*(?:require|await import)\()['"]node:test['"]/m;
/** A plain script may borrow these and still declare no test. */
const DECLARES_NOTHING = /^\s*(type\b|\{\s*(mock|run)\s*\}\s*$)/;
const TOP_LEVEL_TEST = /^(?:await )?(test|it|describe|suite)\((?:(['"])([^'"\\]+)\2,)?/;

/**
 * `node --test` counts a file that reports nothing as one test, named after the file. That is a real pass for a plain
 * script of assertions, but none for a file that uses node:test.
 */
export function nodeRun(results: readonly NodeResult[], counts: Partial<Run>, context: RunnerContext): Run {
  const run = newRun('node:test', counts);
  for (const result of results) {
    const { name, outcome } = result;
    const source = result.isTopLevelLeaf && SCRIPT.test(name) ? (context.readFile(name) ?? '') : null;
    const isFile = source !== null && !hasTitle(source, name);
    if (isFile && outcome === 'failed' && basename(result.file ?? name) === basename(name)) {
      const lastTitle = declaredTitles(context.readFile(result.file ?? name) ?? '').findLast(Boolean) ?? null;
      run.brokenFiles.push({ file: name, lastTitle });
      run.failed = Math.max(run.failed - 1, 0);
    } else if (isFile && outcome === 'passed' && bindings(source) !== null) {
      // A helper that only wraps node:test is run like any file in `test/`, and rightly has nothing to report.
      if (declaredTitles(source).length > 0) run.emptyFiles.push(name);
      run.passed = Math.max(run.passed - 1, 0);
    } else {
      run.tests.push(result);
    }
  }
  markStable(run.tests, context);
  return run;
}

/** `node x.test.js` prints nothing of node:test's when the file fails or exits while it loads. */
export function silentDirectRun(command: string, context: RunnerContext): Run[] {
  const file = directFile(command);
  const titles = file === null ? [] : declaredTitles(context.readFile(file) ?? '');
  return titles.length > 0 ? [newRun('node:test', { finished: false })] : [];
}

/** The tests and suites that a file declares unconditionally, in order. A computed title is empty. */
export function declaredTitles(source: string): string[] {
  const bound = bindings(source) ?? [];
  const titles: string[] = [];
  for (const line of source.split('\n')) {
    const [, declarer = '', , title = ''] = TOP_LEVEL_TEST.exec(line) ?? [];
    if (declarer && bound.includes(declarer)) titles.push(title.trim());
    // Past the start of a long comment or template, what looks like a test may be only text.
    const opensComment = /^\s*\/\*(?!\*)/.test(line) && !line.includes('*/');
    if (opensComment || line.split('`').length % 2 === 0) break;
  }
  return titles;
}

function bindings(source: string): string[] | null {
  const bound = LOADS.exec(source)?.[1];
  return bound === undefined || DECLARES_NOTHING.test(bound) ? null : bound.split(/\W+/);
}

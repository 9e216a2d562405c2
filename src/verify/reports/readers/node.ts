import { basename } from 'node:path';
import { sumOf } from '../../../core/lists.ts';
import { directFile } from '../command.ts';
import { hasTitle, markStable, newRun, type Reader, type Run, type RunnerContext, type SeenTest } from '../run.ts';

const SUMMARY = /^[#ℹ] (tests|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$/;

const TAP_RESULT = /^( *)(not )?ok \d+ - (.*)$/;
const TAP_DIRECTIVE = / # (SKIP|TODO)\b.*/;
const TAP_LOCATION = /^ +location: ['"](.+):\d+:\d+['"]$/;

/** Without a terminal, TAP is the default up to Node 22. */
export const nodeTap: Reader = {
  sign: /^ *duration_ms: |^# duration_ms /m,
  read(lines, context) {
    const runs = new NodeRuns('#', context);
    /** A result's details may quote anything, so no result is read until this line ends them. */
    let detailsEnd: string | null = null;
    let indent = '';
    for (const [index, line] of lines.entries()) {
      const last = runs.results.at(-1);
      if (detailsEnd !== null && line.startsWith(`${indent}  `)) {
        if (line === detailsEnd) detailsEnd = null;
        // Other tools speak TAP too, but this key is Node's own.
        else if (line.startsWith(`${indent}  duration_ms: `)) runs.lastSignAt = index;
        else if (last) last.file ??= TAP_LOCATION.exec(line)?.[1];
        continue;
      }
      detailsEnd = line === `${indent}  ---` ? `${indent}  ...` : null;
      const [isResult, spaces = '', not, text = ''] = TAP_RESULT.exec(line) ?? [];
      if (!isResult) {
        runs.readSummary(line, index);
        continue;
      }
      const title = text.replace(TAP_DIRECTIVE, '').replace(/\\([\\#])/g, '$1');
      const outcome = not ? 'failed' : 'passed';
      runs.results.push(result(title, TAP_DIRECTIVE.test(text) ? 'skipped' : outcome, spaces === '' && indent === ''));
      indent = spaces;
    }
    return runs.finish();
  },
};

/** Old releases of Node 20 close a suite with ▶ and its time. */
const SPEC_RESULT = /^( *)([✔✖﹣⚠▶]) (.*) \((\d+(?:\.\d+)?)ms\)( # .*)?$/;
const SPEC_LOCATION = /^test at (.+):\d+:\d+$/;

/** The spec reporter is the default from Node 23. After the summary it lists the failures again, with their files. */
export const nodeSpec: Reader = {
  sign: /^ℹ duration_ms |^✔ /m,
  read(lines, context) {
    const runs = new NodeRuns('ℹ', context);
    const files = new Map<string, string>();
    let wasIndented = false;
    for (const [index, line] of lines.entries()) {
      const [isResult, spaces, mark, title = '', time = '', directive] = SPEC_RESULT.exec(line) ?? [];
      const file = isResult && SPEC_LOCATION.exec(lines[index - 1] ?? '')?.[1];
      if (file) files.set(title, file);
      else if (isResult) {
        const outcome = mark === '✖' ? 'failed' : 'passed';
        runs.results.push(result(title, directive || mark === '﹣' ? 'skipped' : outcome, !spaces && !wasIndented));
        wasIndented = Boolean(spaces);
        // Other tools tick off steps too, but in whole milliseconds.
        if (!spaces && mark === '✔' && /\.\d{3}/.test(time)) runs.lastSignAt = index;
      } else runs.readSummary(line, index);
    }
    return runs.finish(files);
  },
};

function result(title: string, outcome: SeenTest['outcome'], isTopLevelLeaf: boolean): NodeResult {
  return { name: title, key: title.trim(), outcome, isTopLevelLeaf };
}

/** Collects results until a summary closes them into a run. TAP and spec differ there only in the line's first mark. */
class NodeRuns {
  results: NodeResult[] = [];
  /** A line that only node:test prints, with no summary after it, shows a run that was cut off. */
  lastSignAt: number | null = null;
  private readonly closed: { results: NodeResult[]; counts: Partial<Run> }[] = [];
  private summary = new Map<string, number>();

  constructor(
    private readonly mark: string,
    private readonly context: RunnerContext,
  ) {}

  readSummary(line: string, index: number): void {
    const [, word, amount] = (line.startsWith(this.mark) && SUMMARY.exec(line)) || [];
    if (word) this.summary.set(word, Number(amount));
    if (word !== 'duration_ms') return;
    const total = (...words: string[]): number => sumOf(words, (each) => this.summary.get(each) ?? 0);
    const counts = { passed: total('pass'), failed: total('fail', 'cancelled'), skipped: total('skipped', 'todo') };
    this.closed.push({ results: this.results, counts: { ...counts, end: index } });
    this.results = [];
    this.summary = new Map();
    this.lastSignAt = null;
  }

  finish(filesByTitle = new Map<string, string>()): Run[] {
    const runs = this.closed.map(({ results, counts }) => {
      for (const each of results) each.file ??= filesByTitle.get(each.name);
      return nodeRun(results, counts, this.context);
    });
    return this.lastSignAt === null ? runs : [...runs, newRun('node:test', { finished: false, end: this.lastSignAt })];
  }
}

/** node:test prints a result for a test, for a suite, or for a whole file that reported nothing else. */
export interface NodeResult extends SeenTest {
  isTopLevelLeaf: boolean;
}

const SCRIPT = /\.[cm]?[jt]sx?$/;
/** The first group captures what the statement binds from node:test. */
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
      run.brokenFiles.push({ file: name, lastTitle, message: result.message });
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

const LOADS_TAPE = /^(?:import|const|let|var) test (?:from |= require\()['"]tape['"]/m;

/** `node x.test.js` prints nothing of its runner's when the file fails or exits while it loads. */
export function silentDirectRun(command: string, context: RunnerContext): Run[] {
  const file = directFile(command);
  const source = (file !== null && context.readFile(file)) || '';
  if (LOADS_TAPE.test(source)) return [newRun('tape', { finished: false })];
  return declaredTitles(source).length > 0 ? [newRun('node:test', { finished: false })] : [];
}

/** Returns the tests and suites that a file declares unconditionally, in order. A computed title is empty. */
function declaredTitles(source: string): string[] {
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

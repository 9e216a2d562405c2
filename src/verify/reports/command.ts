import type { Runner } from './run.ts';

const SEPARATOR = /&&|;|\n/;
/** Assignments and these launchers pass the output through, so they do not hide the runner behind them. */
const LEAD_IN = /^(?:\w+=\S* +|(?:env|exec|time|npx|timeout \S+|(?:uv|poetry|pipenv|pdm) run|\S*python[\d.]* -m) +)*/;
/** Only runners that cannot be configured to print something else are listed. */
const PLAIN_RUNNERS: [RegExp, Runner][] = [
  [/^(\S*\/)?py\.?test( |$)/, 'pytest'],
  [/^unittest( |$)/, 'unittest'],
  [/^(\S*\/)?node( -\S+)* --test( |$)/, 'node:test'],
  [/^go test( |$)/, 'go test'],
  [/^(\S*\/)?bun test( |$)/, 'bun test'],
  [/^(\S*\/)?tape /, 'tape'],
  [/^(\S*\/)?playwright test( |$)/, 'Playwright'],
];
/** A command that matches starts the runner, though perhaps through a launcher or with other output. */
const MENTIONS: [RegExp, Runner][] = [
  [/\b(node|tsx)\b.* --test\b/, 'node:test'],
  [/\bvitest\b/, 'Vitest'],
  [/\bjest\b|\breact-scripts test\b/, 'Jest'],
  [/\b_?mocha\b/, 'Mocha'],
  [/\bplaywright\b.* test\b/, 'Playwright'],
  [/\bpy\.?test\b/, 'pytest'],
  [/\bunittest\b|manage\.py test\b/, 'unittest'],
  [/\bcargo\b.* test\b/, 'cargo test'],
  [/\bnextest\b/, 'nextest'],
  [/\bgo test\b/, 'go test'],
  [/\bbun test\b/, 'bun test'],
  [/\btape\b/, 'tape'],
  [/\bmvn[wd]?\b/, 'Maven'],
];
/** With these options, those runners may honestly print less, or something else. */
const CHANGES_FORMAT = /reporter|NODE_OPTIONS|GOFLAGS|-v=false|no:terminal| -qq|-q .*-q/;
const DIRECT_RUN = /^node(?: -\S+)* ([\w@./-]+\.[cm]?[jt]s)$/;

/**
 * These options list, compile or time tests, so none is seen to pass. Go's `-run '^$'` is the idiom for matching none.
 */
const RUNS_NO_TESTS =
  /(^| )(--?(list|help|version)|--(no-run|co|collect-only|listTests|fixtures)|-?bench|go test( \S+)* -c|-run[= ]["']?\^\$["']?)([= ]|$)/;
const SELECTS =
  / (--test-(name-pattern|skip-pattern|only)|--testNamePattern|--deselect|-k|-t|-run)([= ]|$)|pytest.* -m /;
const QUOTED = /'[^']*'|"[^"]*"/g;
const FILTER = /(?<!\|)\|(?!\|| *(tee|cat)\b)/;
const BRANCHES = /\|\||\bif /;
const CAPTURES = />(?!&| *\/dev\/null)|\$\(/;
const DIVERTED = />(?!&)/;
const PREPARES = /^(cd|go (vet|build)|cargo (build|check)) /;
const TEST_FILE = /(test|spec)[^\s*]*\.[cm]?[jt]s(\s|$)/;

/** Returns the runners that the command starts in plain sight, with their usual output. */
export function plainRunners(command: string): Runner[] {
  if (CHANGES_FORMAT.test(command) || BRANCHES.test(command)) return [];
  return programsOf(command)
    .filter((program) => !DIVERTED.test(program) && !RUNS_NO_TESTS.test(program))
    .flatMap((program) => PLAIN_RUNNERS.find(([start]) => start.test(program))?.[1] ?? []);
}

export function mentionedRunners(command: string): Runner[] {
  return MENTIONS.filter(([mention]) => mention.test(command)).map(([, runner]) => runner);
}

/** Returns the file in `node FILE`, when nothing could keep it from printing what it usually does. */
export function directFile(command: string): string | null {
  if (CHANGES_FORMAT.test(command) || / (-c|--check) /.test(command)) return null;
  return DIRECT_RUN.exec(programsOf(command).at(-1) ?? '')?.[1] ?? null;
}

/** Tells whether the command lists, compiles or times tests, or wants them to fail. */
export function wantsNoPasses(command: string): boolean {
  return programsOf(command)
    .filter((program) => !PREPARES.test(program))
    .every((program) => program.startsWith('! ') || RUNS_NO_TESTS.test(program));
}

/** A pipe through `tail` or `grep` may leave any part of what a runner printed. */
export function cutsOutput(command: string): boolean {
  return FILTER.test(command.replace(QUOTED, ''));
}

/** A green run of `pytest >log || { cat log; exit 1; }` rightly prints nothing. */
export function printsOnlyFailures(command: string): boolean {
  return /\bchronic /.test(command) || (BRANCHES.test(command) && CAPTURES.test(command));
}

export function selectsTests(command: string): boolean {
  return SELECTS.test(command);
}

/** A test file that is named in the command is pinned, so it holds the same tests in every run. */
export function namesTestFile(command: string): boolean {
  return TEST_FILE.test(command) && !command.includes('*');
}

export function directoryOf(command: string): string {
  return /^\(?cd ["']?([^"'&;]+?)["']? *(&&|;)/.exec(command)?.[1] ?? '.';
}

function programsOf(command: string): string[] {
  const parts = command.split(SEPARATOR).map((part) => part.trim().replace(LEAD_IN, ''));
  return parts.filter(Boolean);
}

import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { groupBy, sumOf } from '../../core/lists.ts';
import type { FolderContents } from '../../files/folder.ts';
import { packageFile } from '../../files/package.ts';
import type { Env } from '../../process/run.ts';
import { PYTEST_NAMES } from './environment.ts';
import { nodeRun } from './readers/node.ts';
import { hasStableName } from './readers/pytest.ts';
import { listFiles } from './report-files.ts';
import {
  countOutcomes,
  listPassedFiles,
  markStable,
  newRun,
  REPORTING_RUNNERS,
  type Run,
  type RunnerContext,
} from './run.ts';

/** The programs in config/reporters write this as one line when a run begins, and as another at its end. */
const Report = z.object({
  runner: z.enum(REPORTING_RUNNERS),
  /** The files of one `node --test` each write a report, and share this. */
  group: z.string().optional(),
  cwd: z.string(),
  finished: z.boolean(),
  tests: z.array(
    z.object({
      /** The path holds the titles of the suites and of the test. It is empty for a file that declared no test. */
      path: z.array(z.string()),
      file: z.string().optional(),
      outcome: z.enum(['passed', 'failed', 'skipped']),
      suite: z.boolean().optional(),
      message: z.string().optional(),
    }),
  ),
  broken: z.array(z.object({ file: z.string(), message: z.string() })),
  unnamedSkips: z.number().default(0),
});
type Report = z.infer<typeof Report>;

/** Coverage tools leave out what lies in a folder of this name. */
const REPORTERS = join('node_modules', 'ctxd-reporters');
/** No quoting takes these through all the variables. */
const UNQUOTABLE = /["'\\:\n]/;
/** Node's permission model refuses to load a file that the command has not allowed. */
const RESTRICTS_NODE = /--(experimental-)?permission\b/;

let programs: [name: string, content: Buffer][] | undefined;

/** Returns what the scratch folder must hold for ctxd's reporters, and the environment in which runners load them. */
export function planReporters(scratch: string, env: Env, context: RunnerContext): { files: FolderContents; env: Env } {
  const folder = join(scratch, REPORTERS);
  if (UNQUOTABLE.test(folder)) return { files: {}, env };
  const source = packageFile('config', 'reporters');
  programs ??= readdirSync(source).map((name) => [name, readFileSync(join(source, name))]);

  const commands = `${context.command} ${env.NODE_OPTIONS} ${context.readFile('package.json')}`;
  const added: Record<string, string> = {
    ...(RESTRICTS_NODE.test(commands) ? {} : { NODE_OPTIONS: `--require "${join(folder, 'preload.cjs')}"` }),
    ...(env.PW_TEST_REPORTER ? {} : { PW_TEST_REPORTER: join(folder, 'playwright.cjs') }),
    // pip would list the plugin among the project's packages, and a licence or audit gate would then judge it.
    ...(/\bpip\b/.test(context.command ?? '') ? {} : { PYTHONPATH: folder }),
    MOCHA_OPTIONS: `--require "${join(folder, 'mocha.cjs')}"`,
  };
  const files: FolderContents = {
    ...Object.fromEntries(programs),
    // `-p` would stop pytest wherever a command sets its own PYTHONPATH. An entry point that is not found does no harm.
    'ctxd_reporter-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: ctxd-reporter\nVersion: 1\n',
    'ctxd_reporter-1.dist-info/entry_points.txt': '[pytest11]\nctxd_reporter = ctxd_reporter\n',
    'added.json': JSON.stringify({ ...added, PYTEST_ADDOPTS: PYTEST_NAMES }),
    reports: null,
  };
  const extended = Object.entries(added).map(([name, text]) => {
    return [name, [env[name], text].filter(Boolean).join(name === 'PYTHONPATH' ? ':' : ' ')];
  });
  return {
    files: Object.fromEntries(Object.entries(files).map(([name, content]) => [join(REPORTERS, name), content])),
    env: { ...env, ...Object.fromEntries(extended) },
  };
}

/** Returns the runs that the reporters wrote. One that ran outside the clone is some test's, in a folder of its own. */
export function readReporters(scratch: string, root: string, context: RunnerContext): Run[] {
  const reports = listFiles(scratch, '', join(REPORTERS, 'reports'))
    .sort()
    .flatMap((path) => readReport(join(scratch, path)) ?? [])
    .filter(({ cwd }) => `${cwd}/`.startsWith(`${root}/`));
  const groups = groupBy(reports, (report) => report.group ?? report);
  return [...groups.values()].map((group) => ({ ...toRun(group, root, context), fromReporter: true }));
}

/** A report that is torn or too large is left out. The runner's text is then read instead. */
function readReport(path: string): Report | null {
  try {
    if (lstatSync(path).size > LIMITS.reportBytes) return null;
    return Report.safeParse(parseObject(readFileSync(path, 'utf8').trimEnd().split('\n').at(-1) ?? '')).data ?? null;
  } catch {
    return null;
  }
}

function toRun(reports: [Report, ...Report[]], root: string, context: RunnerContext): Run {
  const [{ runner, cwd }] = reports;
  const fromRoot = (file: string): string => (isAbsolute(file) ? relative(root, resolve(cwd, file)) : file);
  const tests = reports
    .flatMap((report) => report.tests)
    .map(({ path, file, outcome, suite, message }) => {
      const place = file === undefined ? undefined : fromRoot(file.replace(/^file:\/\//, ''));
      const name = path.join(' > ') || (place ?? '');
      const key = path.at(-1)?.trim() ?? name;
      const stable = runner === 'pytest' && hasStableName(key);
      return { name, key, outcome, file: place, message, stable, suite, isTopLevelLeaf: path.length === 0 };
    });
  const counts = countOutcomes(tests.filter(({ suite }) => !suite));
  counts.skipped += sumOf(reports, (report) => report.unnamedSkips);
  const finished = reports.every((report) => report.finished);
  if (runner === 'node:test') {
    const flaw = finished ? undefined : 'node:test stopped before its tests were done: a test file exited early.';
    return nodeRun(tests, { ...counts, finished, flaw }, context);
  }
  if (runner !== 'pytest') markStable(tests, context);
  const broken = reports.flatMap((report) => report.broken);
  const brokenFiles = broken.map(({ file, message }) => ({ file: fromRoot(file), lastTitle: null, message }));
  // Playwright and Mocha may blame a file that holds no tests, which would then never be seen to pass.
  const passedFiles = runner === 'Playwright' || runner === 'Mocha' ? [] : listPassedFiles(tests);
  return newRun(runner, { ...counts, finished, tests, brokenFiles, passedFiles });
}

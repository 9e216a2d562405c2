import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { memoized, tally } from '../core/lists.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { VerifierTests } from '../core/schema/outcome.ts';
import type { Objects } from '../git/objects.ts';
import { entryAt, textOf } from '../git/trees.ts';
import type { Check, Execution } from './checks/check.ts';
import type { CheckRun } from './checks/check-run.ts';
import { failuresIn } from './reports/report.ts';
import type { Run } from './reports/run.ts';

/** A verifier of more tests is a suite of its own, and the journal is no place for all their names. */
const MOST_TESTS = 1000;
const ID_LENGTH = 10;

const WORD = String.raw`(?:[\w@./:*,+=-]|'[^']*'|"(?:[^"$\x60\\]|\$(?="))*")+`;
const LAUNCHER = '(?:(?:npx|pnpm exec|yarn|(?:uv|poetry|pipenv|pdm) run) )?';
const RUNNER = String.raw`node --test|vitest(?: run)?|jest|mocha|playwright test|(?:python[\d.]* -m )?pytest|go test`;
/** These options only choose among the tests, or change how much is printed. Any other may change a verdict. */
const SELECTOR = `(?:--test-name-pattern|--testNamePattern|--grep|-k|-t|-run)[= ]${WORD}`;
const HARMLESS = String.raw`-[qvx]+|--(?:quiet|verbose|run|tb=\w+)|-count=1`;
const ONLY_TESTS = new RegExp(`^${LAUNCHER}(?:${RUNNER})(?: (?:${SELECTOR}|${HARMLESS}|(?!['"]*-)${WORD}))*$`);
const IN_FOLDER = /^(?:cd (\w[\w./-]*) && )?(.*)$/s;
const TEST_SCRIPT = /^(?:npm (?:run )?test --|(?:pnpm|yarn) (?:run )?test)( .+)$/;
const Manifest = z.object({ scripts: z.record(z.string(), z.string()) });

/** Spares the earlier verifiers whose tests have all just passed on the same tree. Any other verifier must run. */
export class EarlierVerifiers {
  private readonly known: Map<string, string[]>;
  private readonly passes = new WeakMap<Execution, Map<string, number>[]>();
  private readonly scripts = new Map<string, Promise<string | null>>();

  constructor(
    private readonly job: JobOf<'verify'>,
    private readonly objects: Objects,
  ) {
    this.known = new Map(job.verifierTests.map(({ command, tests }) => [command, tests]));
  }

  /** A gate that is only remembered as green names no tests, and one more suite costs less than many verifiers. */
  get needFreshSuite(): boolean {
    return this.known.size > 1;
  }

  async isCovered(run: CheckRun, check: Check): Promise<boolean> {
    const tests = this.known.get(check.command);
    if (!tests || check.expect !== null) return false;
    const seen = run.listExecutions().flatMap((each) => memoized(this.passes, each, () => listPasses(each)));
    // Two runs of one test are not one run of two tests with the same name.
    const allPassed = [...tally(tests)].every(([id, times]) => seen.some((passes) => (passes.get(id) ?? 0) >= times));
    return allPassed && (await this.runsOnlyTests(run, check)) && !(await run.dependsOnFeatureId(check));
  }

  /** Lists the tests of each verifier that ran green here, where they are not known already. */
  async learn(run: CheckRun, checks: readonly Check[]): Promise<VerifierTests[]> {
    const gates = Object.values(this.job.gates).flat();
    const learned = new Map<string, VerifierTests>();
    for (const check of checks) {
      const { command, expect } = check;
      const execution = run.executionOf(check);
      if (execution?.red !== null || expect !== null || gates.includes(command) || learned.has(command)) continue;
      const runs = execution.tests?.runs.filter(({ doubtful }) => !doubtful) ?? [];
      const ids = runs.every(isTrusted) && (await this.runsOnlyTests(run, check)) ? runs.flatMap(listPassedIds) : [];
      const tests = ids.length > MOST_TESTS ? [] : ids.sort();
      if (tests.join() !== (this.known.get(command) ?? []).join()) learned.set(command, { command, tests });
    }
    return [...learned.values()];
  }

  private async runsOnlyTests({ checkTarget }: CheckRun, { command }: Check): Promise<boolean> {
    const [, folder = '.', line = ''] = IN_FOLDER.exec(command.trim()) ?? [];
    const passedOn = TEST_SCRIPT.exec(line)?.[1];
    if (passedOn === undefined) return ONLY_TESTS.test(line);
    const path = posix.join(folder, 'package.json');
    const script = await memoized(this.scripts, `${checkTarget.tree}:${path}`, () =>
      this.readTestScript(checkTarget.tree, path),
    );
    return script !== null && ONLY_TESTS.test(`${script}${passedOn}`);
  }

  private async readTestScript(tree: string, path: string): Promise<string | null> {
    const text = await textOf(this.objects, await entryAt(this.objects, tree, path));
    const scripts = Manifest.safeParse(parseObject(text)).data?.scripts ?? {};
    return scripts.pretest || scripts.posttest ? null : (scripts.test ?? null);
  }
}

function listPasses({ tests }: Execution): Map<string, number>[] {
  return (tests?.runs ?? []).filter(isTrusted).map((run) => tally(listPassedIds(run)));
}

/** Only ctxd's own reporters and Go say for certain where in the repository each test lies. */
function isTrusted(run: Run): boolean {
  const passed = run.tests.filter(({ outcome }) => outcome === 'passed');
  const namesAll = passed.length >= run.passed && passed.every(({ file }) => file);
  const isWhole = run.finished && !run.doubtful && failuresIn(run) === 0;
  return isWhole && namesAll && (run.fromReporter === true || run.runner === 'go test');
}

function listPassedIds({ runner, tests }: Run): string[] {
  return tests
    .filter(({ outcome }) => outcome === 'passed')
    .map(({ file, name }) => {
      // pytest starts a name with the file's path from wherever it was started.
      return hashTest(runner, file ?? '', runner === 'pytest' ? name.replace(/^.*?::/, '') : name);
    });
}

export function hashTest(runner: string, file: string, title: string): string {
  return createHash('sha256').update(`${runner}\0${file}\0${title}`).digest('base64url').slice(0, ID_LENGTH);
}

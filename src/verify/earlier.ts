import { createHash } from 'node:crypto';
import { memoized, tally } from '../core/lists.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { VerifierTests } from '../core/schema/outcome.ts';
import type { Objects } from '../git/objects.ts';
import { treeFiles } from '../team/detect/tree.ts';
import { Commands } from './calls/compare.ts';
import type { Check, Execution } from './checks/check.ts';
import type { CheckRun } from './checks/check-run.ts';
import { failuresIn } from './reports/report.ts';
import type { Run } from './reports/run.ts';

/** A verifier of more tests is a suite of its own, and the journal is no place for all their names. */
const MOST_TESTS = 1000;
const ID_LENGTH = 10;
/** Go gives this name to the package of any files that a command lists, wherever they lie. */
const GO_FILES = 'command-line-arguments';

/** Spares the earlier verifiers whose tests have all just passed on the same tree, with the same settings. Any other verifier must run. */
export class EarlierVerifiers {
  private readonly known: Map<string, string[]>;
  private readonly passes = new WeakMap<Execution, Map<string, number>[]>();
  private readonly commands = new Map<string, Commands>();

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
    const needed = [...tally(tests)];
    for (const command of [...Object.values(this.job.gates).flat(), this.job.verifier.command]) {
      const execution = run.executionOf({ ...check, command });
      const seen = execution ? memoized(this.passes, execution, () => listPasses(execution)) : [];
      // Two runs of one test are not one run of two tests with the same name.
      if (!needed.every(([id, times]) => seen.some((passes) => (passes.get(id) ?? 0) >= times))) continue;
      const reported = execution?.tests?.runs.filter(({ fromReporter }) => fromReporter).map(({ runner }) => runner);
      if (await this.readCommands(run).runsAlike(command, check.command, reported))
        return !(await run.dependsOnFeatureId(check));
    }
    return false;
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
      const isKnown = runs.every(isTrusted) && (await this.readCommands(run).callsOneRunner(command));
      const ids = isKnown ? runs.flatMap(listPassedIds) : [];
      const tests = ids.length > MOST_TESTS ? [] : ids.sort();
      if (tests.join() !== (this.known.get(command) ?? []).join()) learned.set(command, { command, tests });
    }
    return [...learned.values()];
  }

  private readCommands({ checkTarget: { tree } }: CheckRun): Commands {
    return memoized(this.commands, tree, () => new Commands(treeFiles(this.objects, tree)));
  }
}

function listPasses({ tests }: Execution): Map<string, number>[] {
  return (tests?.runs ?? []).filter(isTrusted).map((run) => tally(listPassedIds(run)));
}

/** Only ctxd's own reporters and Go say for certain where in the repository each test lies. */
function isTrusted(run: Run): boolean {
  const passed = run.tests.filter(({ outcome }) => outcome === 'passed');
  const namesAll = passed.length >= run.passed && passed.every(({ file }) => file && file !== GO_FILES);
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
